"""Users' names as labels that leave room for the plot, and can still be told apart."""

from collections.abc import Sequence
from itertools import count, pairwise


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shorten(names: Sequence[str], width: int = 24) -> list[str]:
    """Cut the names of one figure to `width` letters, or to as few more as keeps them distinct.

    Each keeps its start and the places where it first differs from each of the others.
    """
    names = list(map(printable, names))
    forks = [{0, *(_first_difference(a, b) for b in names if b != a)} for a in names]
    attempts = (
        [_cut(name, places, room) for name, places in zip(names, forks, strict=True)]
        for room in count(width)
    )
    return next(labels for labels in attempts if len(set(labels)) == len(set(names)))


def _first_difference(a: str, b: str) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((i for i, (x, y) in pairs if x != y), min(len(a), len(b)))


def _cut(name: str, places: set[int], width: int) -> str:
    """Keep as many letters around these places as fit, with an ellipsis for each gap."""
    if len(name) <= width:
        return name
    label, kept = "", {-1, len(name)}
    for offset in sorted(range(-width, width), key=abs):
        for place in sorted(places):
            kept.add(min(max(place + offset, 0), len(name)))
            steps = pairwise(sorted(kept))
            longer = "".join("…" * (i > last + 1) + name[i : i + 1] for last, i in steps)
            if offset and len(longer) > width:
                return label
            label = longer
    return label
