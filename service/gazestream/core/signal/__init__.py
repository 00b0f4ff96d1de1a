"""From raw samples to clean gaze: its clock, its health, fixations, zones and glances."""
