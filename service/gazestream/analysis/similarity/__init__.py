"""Measures of how alike two scanpaths are, after Geisler et al. (2020)."""
