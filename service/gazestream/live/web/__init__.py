"""The dashboard, the WebSocket, the JSON API and the metrics."""
