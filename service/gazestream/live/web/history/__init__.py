"""What each stream has said, kept in bounded memory for the page and for download."""
