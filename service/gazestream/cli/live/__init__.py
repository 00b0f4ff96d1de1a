"""The commands that run the service, or talk to live streams."""
