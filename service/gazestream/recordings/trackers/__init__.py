"""From a tracker's columns to samples, by its profile. LSL streams come this way too."""
