"""Zones, controls and pictures that the user changes on the dashboard, kept across restarts."""
