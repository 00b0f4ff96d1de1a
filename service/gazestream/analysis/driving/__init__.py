"""The alerts of recorded and scripted drives."""
