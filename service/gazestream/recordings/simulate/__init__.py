"""Simulated viewers, drivers and faults."""
