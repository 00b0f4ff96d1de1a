"""The commands that work on recordings and data sets."""
