"""Programs around the service: replay, record and the demo."""
