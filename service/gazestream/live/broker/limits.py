"""The limits of both embedded brokers. docs/limits.md states them."""

MAX_PACKET = 2 << 20
"""A little above the service's own limit, so that the service can still name the cause."""
MAX_UNREAD = 32 << 20
"""Bytes that may wait for one subscriber."""
LAST_WORDS = 0.25
"""Seconds that a broker outlives the service, to pass on its goodbye or its last will."""
OVERLOADED = (
    "The Python broker cannot keep up, so gaze comes late. Install Mosquitto, which serve then "
    "starts in its place, or send frames in place of single samples."
)
