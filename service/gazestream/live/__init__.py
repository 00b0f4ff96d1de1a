"""The running service: MQTT, LSL, integrations and the dashboard."""
