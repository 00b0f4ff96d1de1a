"""The statistics of Reani et al. (2018)."""
