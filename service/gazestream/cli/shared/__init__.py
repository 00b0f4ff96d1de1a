"""What several commands have in common: options, progress and tables."""
