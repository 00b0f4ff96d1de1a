"""The methods of Geisler et al. (2020), and those that they compare with."""
