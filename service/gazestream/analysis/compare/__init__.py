"""Statistics that compare two groups' n-grams, after Reani et al. (2018)."""
