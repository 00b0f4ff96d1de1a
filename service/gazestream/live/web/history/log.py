"""Messages of one type, in a small part of the memory that their objects would take."""

from array import array
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

SILENT_AFTER = 3.0
"""Seconds without a prediction after which a stream is silent. Gaze brings one each second."""
BLOCK_NUMBERS = 2048
BLOCK_BYTES = 320
"""What a block takes beside its numbers."""

Tag = TypeVar("Tag")


@dataclass(slots=True)
class Block(Generic[Tag]):
    """Messages in a row that differ only in their numbers, with no silence between them."""

    tag: Tag
    first: float
    last: float
    """When the first and the last came, by the monotonic clock."""
    numbers: "array[float]"
    size: int

    def rows(self, width: int) -> NDArray[np.float64]:
        return np.array(self.numbers).reshape(-1, width)


class Log(Generic[Tag]):
    __slots__ = ("blocks",)

    def __init__(self) -> None:
        self.blocks = deque[Block[Tag]]()

    def add(self, now: float, tag: Tag, numbers: list[float], tag_bytes: int = 0) -> int:
        """Keep a message, and return the bytes that it takes."""
        size = 9 * len(numbers)  # an array keeps a little room to grow
        block = self.blocks[-1] if self.blocks else None
        if (
            block
            and block.tag == tag
            and now - block.last < SILENT_AFTER
            and len(block.numbers) < BLOCK_NUMBERS
        ):
            block.numbers.fromlist(numbers)
            block.last = now
            block.size += size
            return size
        size += BLOCK_BYTES + tag_bytes
        self.blocks.append(Block(tag, now, now, array("d", numbers), size))
        return size

    def newest_first(self) -> Iterator[Block[Tag]]:
        return reversed(self.blocks)
