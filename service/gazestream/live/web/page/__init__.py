"""What the dashboard's page is sent, and what it can change."""
