"""Gaze in and messages out over MQTT."""
