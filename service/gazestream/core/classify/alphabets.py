"""The channels that `train` uses. A model keeps its own copy, so these are free to change."""

from typing import Any

from gazestream.core.classify.channels import WORDS, Channel
from gazestream.core.classify.tracks import LAGS, MEMORIES, RADII, TRACKS

DOUBLING = (0.15, 0.3, 0.6, 1.2, 2.4, 4.8, 9.6)


def _channel(track: str, *lengths: int, stride: int = 1, **bins: Any) -> Channel:
    return Channel(track=track, bins=bins, lengths=lengths or (1,), stride=stride)


def _signed(*edges: float) -> tuple[float, ...]:
    return (*(-edge for edge in reversed(edges)), *edges)


def _grid(cells: int) -> tuple[float, ...]:
    return tuple(round(i / cells, 4) for i in range(1, cells))


def _pair(track: str, first: str, second: str, n: int, edges: tuple[float, ...]) -> Channel:
    return Channel(track=track, bins={f"{first}_{n}": edges, f"{second}_{n}": edges})


def _saccades(track: str, scale: float) -> list[Channel]:
    sizes = tuple(round(scale * edge, 2) for edge in (1.2, 2, 3.2, 5, 9, 15))
    pauses = (0.05, 0.11, 0.21, 0.51, 1.51)
    return [
        _channel(track, direction_1=16, size_1=sizes),
        _channel(track, 1, 2, direction_1=8, size_1=sizes[1:4:2]),
        _channel(track, 1, 2, 3, direction_1=4, size_1=sizes[2:3]),
        _channel(track, 1, 2, size_1=sizes),
        _channel(track, direction_1=32),
        _channel(track, 1, 2, duration=(0.11, 0.18, 0.28, 0.45, 0.81)),
        _channel(track, direction_1=8, size_1=sizes[1:4:2], duration=(0.18, 0.45)),
        _channel(track, 1, 2, pause=pauses),
        _channel(track, size_1=sizes, pause=pauses),
        _channel(track, 1, 2, revisit=(0.5, 1.5, 2.5, 4.5, 8.5, 16.5)),
        *(_pair(track, "dx", "dy", lag, _signed(0.7, 2, 5, 12)) for lag in (2, 4, 8, 16)),
    ]


def movement() -> list[Channel]:
    """How the eyes move, wherever they are."""
    scales = [min(max(radius, 0.4), 1.3) for radius in RADII]
    return [
        *(c for track, scale in zip(TRACKS, scales, strict=False) for c in _saccades(track, scale)),
        *(_pair("beat", "dx", "dy", lag, _signed(0.2, 0.7, 2, 5, 12)) for lag in LAGS),
        *(
            Channel(track="beat", bins={f"direction_{lag}": 16, f"size_{lag}": DOUBLING})
            for lag in (2, 4, 8, 16)
        ),
        # The rhythm along each axis: lines of text give a saw-tooth.
        *(
            _channel("beat", 2, 3, stride=lag, **{f"{axis}_{lag}": _signed(0.3, 1.5, 5)})
            for axis in ("dx", "dy")
            for lag in (1, 2, 4, 8)
        ),
        # Against the viewer's own last seconds.
        *(_pair("beat", "spread_x", "spread_y", n, DOUBLING) for n in MEMORIES),
        *(_pair("beat", "offset_x", "offset_y", n, _signed(0.5, 1.5, 4, 9)) for n in MEMORIES[1:]),
        # Smooth pursuit.
        _channel("beat", 2, direction_1=4, size_1=(0.1, 0.3, 1)),
        _channel("beat", 3, size_1=(0.05, 0.12, 0.3, 1)),
        _channel("coarse", duration=(0.18, 0.31, 0.51, 1.01, 2.01), drift=DOUBLING),
        _channel("medium", drift_x=_signed(0.1, 0.3, 0.6), drift_y=_signed(0.1, 0.3, 0.6)),
    ]


def position() -> list[Channel]:
    """Where on the screen the eyes are, and what they do there."""
    cell: dict[str, Any] = {"x": _grid(8), "y": _grid(6)}
    places: list[dict[str, Any]] = [
        {"x": _grid(6), "y": _grid(4)},
        {"x": _grid(16)},
        {"y": _grid(12)},
    ]
    return [
        *(_channel("beat", 2, stride=lag, **place) for place in places for lag in (3, 10)),
        _channel("beat", dx_4=_signed(0.5, 3), dy_4=_signed(1), **cell),
        _channel("beat", size_8=(0.5, 1.5, 4, 9), **cell),
        _channel("beat", spread_x_10=(0.5, 2), spread_y_10=(0.4, 1.5), **cell),
        _channel("fine", direction_1=4, size_1=(1, 3), **cell),
        _channel("medium", x=_grid(7), y=_grid(7)),
        _channel("medium", 1, 2, x=_grid(3), y=_grid(3)),
        _channel("beat", x=_grid(24)),
        _channel("beat", y=(0, *_grid(16), 1)),
        _channel("beat", x=_grid(12), y=_grid(8)),
        _channel("medium", direction_1=4, size_1=(2.5,), x=_grid(5), y=_grid(4)),
        _channel("medium", duration=(0.25, 0.51), x=_grid(5), y=_grid(4)),
        _channel("medium", dx_1=_signed(1, 3, 8), x=_grid(10)),
        _channel("medium", dy_1=_signed(1, 3, 8), y=_grid(8)),
        # Looks at the keyboard: loss, low on the screen.
        _channel("medium", dy_1=_signed(1, 4), pause=(0.11, 0.31, 0.81), y=(0.5, 0.9)),
    ]


def scale_free() -> list[Channel]:
    """How the eyes move, mostly against the viewer's own recent spread, so on any tracker.

    These are the channels that earned accuracy on set-ups that training had not seen.
    """
    width, height, recent = "spread_x_100", "spread_y_100", "spread_x_30"

    def beat(lag: int, length: int, **bins: Any) -> Channel:
        return _channel("beat", length, stride=lag if length > 1 else 1, **bins)

    def shift(lag: int, across: str, down: str, *edges: tuple[float, ...]) -> Channel:
        names = f"dx_{lag}/{across}", f"dy_{lag}/{down}"
        return beat(lag, 1, **{name: _signed(*e) for name, e in zip(names, edges, strict=True)})

    return [
        _channel("fine", direction_1=16, size_1=(0.5, 0.8, 1.3, 2, 3.6, 6)),
        _channel("fine", 2, direction_1=8, size_1=(0.8, 2)),
        _channel("fine", 3, direction_1=4, size_1=(1.3,)),
        _channel("medium", 1, stride=1, direction_1=16, **{f"size_1/{width}": (0.25, 0.5, 1, 2)}),
        _channel("medium", 3, stride=1, direction_1=4, **{f"size_1/{width}": (1,)}),
        _pair("beat", "dx", "dy", 1, _signed(0.2, 0.7, 2, 5, 12)),
        shift(2, recent, recent, (0.1, 0.3, 0.7, 1.6, 3), (0.1, 0.3, 1)),
        *(shift(lag, width, height, (0.1, 0.3, 0.7, 1.6), (0.3, 1, 2)) for lag in (2, 8)),
        shift(16, width, width, (0.1, 0.3, 0.7, 1.7), (0.1, 0.3, 0.8)),
        # The sideways rhythm: lines of text give a saw-tooth.
        *(beat(lag, 3, **{f"dx_{lag}/{width}": _signed(0.1, 0.5, 1.3)}) for lag in (1, 2, 8)),
        beat(4, 3, **{f"dx_4/{recent}": _signed(0.15, 0.6, 1.6)}),
        *(
            beat(lag, 2, **{f"direction_{lag}": 8, f"size_{lag}/{width}": (0.2, 1)})
            for lag in (2, 4)
        ),
    ]


def glances(zones: int, room: int = WORDS) -> list[Channel]:
    """Which of the zones are looked at, for how long and in what order, in `room` words."""
    zone = tuple(i + 0.5 for i in range(zones))
    wanted = [
        _channel("beat", zone=zone),
        _channel("glance", zone=zone),
        _channel("glance", zone=zone, duration=(0.35, 0.65, 1.05, 1.55, 2.55)),
        _channel("glance", 2, zone=zone),
        _channel("glance", 3, zone=zone),
    ]
    while sum(channel.vocabulary for channel in wanted) > room:
        wanted.pop()
    return wanted
