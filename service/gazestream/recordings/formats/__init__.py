"""From a file's bytes to columns: delimited text, EyeLink and XDF."""
