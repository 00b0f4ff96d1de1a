"""Recordings as areas, symbols and words, which both papers' methods start from."""
