"""Real-time activity and attention from live gaze."""
