"""Percent road centre: the share of valid gaze near the most frequent direction on the road."""

from gazestream.core.jit import Record, record, step

SLOTS = 600
"""The window is sampled this many times, whatever the tracker's rate."""
GRID = 64
CELL = 2.0
"""Degrees. Directions are counted in a grid of these cells around the middle of the view."""
OFF_ROAD = GRID * GRID

ROAD_CENTRE = record(
    ("due", "i8"),
    ("head", "i8"),
    ("x", "f4", SLOTS),
    ("y", "f4", SLOTS),
    ("valid", "u1", SLOTS),
    ("cell", "u2", SLOTS),
    ("counts", "u2", OFF_ROAD + 1),
)


@step
def note_direction(
    state: Record, every: int, until: int, valid: bool, on_road: bool, x: float, y: float
) -> None:
    """Fill the slots up to `until` with one direction, in degrees from the middle of the view."""
    while state.due < until:
        i = state.head
        if state.valid[i]:
            state.counts[state.cell[i]] -= 1
        cell = OFF_ROAD
        if on_road and max(abs(x), abs(y)) < CELL * (GRID - 1) / 2:
            cell = int(y / CELL + GRID / 2) * GRID + int(x / CELL + GRID / 2)
        state.x[i], state.y[i], state.valid[i], state.cell[i] = x, y, valid, cell
        if valid:
            state.counts[cell] += 1
        state.head = (i + 1) % SLOTS
        state.due += every


@step
def percent_road_centre(state: Record, radius: float) -> float:
    """0 to 100, or -1 if the window holds no valid gaze."""
    most = mode = 0
    for i in range(SLOTS):
        count = state.counts[state.cell[i]]
        if count > most and state.valid[i] and state.cell[i] != OFF_ROAD:
            most, mode = count, i
    x, y = state.x[mode], state.y[mode]
    near = valid = 0
    for i in range(SLOTS):
        dx, dy = state.x[i] - x, state.y[i] - y
        valid += state.valid[i] != 0
        near += (state.valid[i] != 0) & (dx * dx + dy * dy <= radius * radius)
    if valid == 0:
        return -1.0
    return 100 * near / valid if most else 0.0
