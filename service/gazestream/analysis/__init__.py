"""Offline scanpath comparison, plots and reports."""
