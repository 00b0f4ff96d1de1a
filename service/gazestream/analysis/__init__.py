"""Offline analysis of recordings. The modules here are the API; the folders hold their parts."""
