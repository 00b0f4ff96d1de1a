"""The exact time spent off the road within a sliding window."""

from gazestream.core.jit import Record, record, step

SPANS = 256

TIME_AWAY = record(
    ("total", "i8"), ("head", "i8"), ("tail", "i8"), ("start", "i8", SPANS), ("end", "i8", SPANS)
)


@step
def add_away(state: Record, start: int, end: int) -> None:
    state.total += end - start
    newest = (state.head - 1) % SPANS
    if state.head > state.tail and state.end[newest] == start:
        state.end[newest] = end
        return
    if state.head - state.tail == SPANS:  # full: the oldest span joins the next, and still counts
        oldest = state.tail % SPANS
        state.tail += 1
        state.start[state.tail % SPANS] -= state.end[oldest] - state.start[oldest]
    state.start[state.head % SPANS], state.end[state.head % SPANS] = start, end
    state.head += 1


@step
def forget_before(state: Record, edge: int) -> None:
    while state.tail < state.head and state.start[state.tail % SPANS] < edge:
        i = state.tail % SPANS
        cut = min(edge, state.end[i])
        state.total -= cut - state.start[i]
        state.start[i] = cut
        if cut == state.end[i]:
            state.tail += 1


@step
def time_to_cross(state: Record, edge: int, limit: int, away: bool) -> int:
    """A time before which the total cannot rise to `limit` (if `away`), or fall below it.

    The total stands still for as long as the window's old edge passes over the same kind of gaze
    as its new one.
    """
    amount = limit - state.total if away else state.total - limit + 1
    if amount <= 0 or state.tail == state.head:
        return amount
    start, end = state.start[state.tail % SPANS], state.end[state.tail % SPANS]
    if away:
        return amount + (end - edge if start <= edge else 0)
    return amount + start - edge
