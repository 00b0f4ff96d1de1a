"""From a file's bytes to columns: delimited text, spreadsheets, JSON, EyeLink and XDF."""
