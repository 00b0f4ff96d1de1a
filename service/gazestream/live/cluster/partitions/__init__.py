"""One worker's work on one partition: its lease, its gaze and its checkpoint."""
