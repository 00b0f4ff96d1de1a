"""Plots, tables and the page that holds them."""
