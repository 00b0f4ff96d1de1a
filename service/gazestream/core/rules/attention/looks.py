"""Where the viewer looks, as far as the attention rules care. LOST is one more kind."""

ROAD, MIRROR, CABIN, OTHER, CLOSED = range(5)
"""CLOSED eyes have no direction, as in a loss, but they are seen."""
BY_HEAD = 8
"""Added to a look that rests on the head's direction."""

LOOKS = {"road": ROAD, "task": ROAD, "mirror": MIRROR, "instruments": MIRROR, "cabin": CABIN}
"""By a zone's role."""
