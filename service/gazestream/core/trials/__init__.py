"""Trials: which samples belong to which, and the measures of each zone in them."""
