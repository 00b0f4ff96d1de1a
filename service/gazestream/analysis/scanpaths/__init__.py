"""Recordings turned into the symbols and words that `compare` and `similarity` count."""
