"""What stands behind the board of a home: device states, calibration and drift."""
