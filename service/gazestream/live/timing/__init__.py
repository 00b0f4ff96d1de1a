"""A stream beside the wall clock: how late its gaze is, and whether it can be believed."""
