"""What looking at a zone means: attention, and commands by dwell, gestures and strokes."""
