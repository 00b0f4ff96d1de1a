"""Teach: record a user's own tasks, train on them, and put the model live."""
