"""What looking at a zone means: attention, dwell and gestures."""
