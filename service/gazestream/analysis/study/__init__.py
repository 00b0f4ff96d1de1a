"""The tables of a study: fixations, the measures of each zone, and the quality of the data."""
