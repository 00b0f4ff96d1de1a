"""Sizes as people type them, such as 1920x1080 or 47,7 × 28."""

import re

_NUMBER = r"\s*(\d{1,9}(?:\.\d*)?|\.\d+)\s*"


def parse_size(text: str) -> tuple[float, float] | None:
    """The two sides, or None if the text is no size."""
    found = re.fullmatch(f"{_NUMBER}[xX×]{_NUMBER}", text.replace(",", "."))
    return (float(found[1]), float(found[2])) if found else None
