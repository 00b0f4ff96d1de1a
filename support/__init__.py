"""What tests and benchmarks share: real parts on loopback, simulated gaze and scoring."""
