"""Messages of one type, in a small part of the memory that their objects would take."""

import pickle
from array import array
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

SILENT_AFTER = 3.0
"""Seconds without a prediction after which a stream is silent. Gaze brings one each second."""
BLOCK_NUMBERS = 2048
BLOCK_BYTES = 320
"""What a block takes beside its numbers."""
LOOSE_BYTES = 8192
"""What blocks may take before they are bundled."""
PAGE, PAGE_BYTES, BUNDLE_BYTES = 1000, 1064, 240
"""What a page holds and takes, and what a bundle takes beside its pages."""

Tag = TypeVar("Tag")


@dataclass(slots=True)
class Block(Generic[Tag]):
    """Messages in a row that differ only in their numbers, with no silence between them."""

    tag: Tag
    first: float
    last: float
    """When the first and the last came, by the monotonic clock."""
    numbers: "array[float]"
    size: int = 0
    count: int = 1
    """Its bytes and its messages, until it is bundled."""

    def rows(self, width: int) -> NDArray[np.float64]:
        return np.array(self.numbers).reshape(-1, width)


class Part(NamedTuple):
    """What a log drops at a time: a bundle of blocks, or one that is still loose."""

    size: int
    messages: int
    last: float
    pages: tuple[bytes, ...] = ()


class Log(Generic[Tag]):
    """Older blocks are bundled into pages of one size, so that what one run frees fits any other.

    With pieces of many sizes, memory would go on growing for long after the history is full.
    """

    __slots__ = ("_bundles", "_loose", "_loose_size", "count")

    def __init__(self) -> None:
        self._bundles: deque[Part] = deque()
        self._loose: list[Block[Tag]] = []
        self._loose_size = 0
        self.count = 0
        """The messages that it holds."""

    def add(self, now: float, tag: Tag, numbers: list[float], tag_bytes: int = 0) -> int:
        """Keep a message, and return the bytes by which the log has grown."""
        size, saved = 9 * len(numbers), 0  # an array keeps a little room to grow
        block = self._loose[-1] if self._loose else None
        if (
            block
            and block.tag == tag
            and now - block.last < SILENT_AFTER
            and len(block.numbers) < BLOCK_NUMBERS
        ):
            block.numbers.fromlist(numbers)
            block.last = now
            block.size += size
            block.count += 1
        else:
            if self._loose_size > LOOSE_BYTES:
                saved = self._bundle()
            size += BLOCK_BYTES + tag_bytes
            self._loose.append(Block(tag, now, now, array("d", numbers), size))
        self._loose_size += size
        self.count += 1
        return size - saved

    def __iter__(self) -> Iterator[Block[Tag]]:
        """The blocks that it has now, the oldest first."""
        bundles, loose = list(self._bundles), list(self._loose)
        return chain(chain.from_iterable(map(_opened, bundles)), loose)

    def newest_first(self) -> Iterator[Block[Tag]]:
        yield from reversed(self._loose)
        for bundle in reversed(self._bundles):
            yield from reversed(_opened(bundle))

    def oldest(self) -> Part:
        if self._bundles:
            return self._bundles[0]
        return Part(self._loose[0].size, self._loose[0].count, self._loose[0].last)

    def drop_oldest(self) -> Part:
        part = self.oldest()
        if self._bundles:
            self._bundles.popleft()
        else:
            self._loose_size -= self._loose.pop(0).size
        self.count -= part.messages
        return part

    def _bundle(self) -> int:
        """Returns the bytes that this saves."""
        blocks, before = self._loose, self._loose_size
        data = pickle.dumps([(b.tag, b.first, b.last, b.numbers.tobytes()) for b in blocks])
        pages = tuple(data[at : at + PAGE].ljust(PAGE) for at in range(0, len(data), PAGE))
        size, messages = len(pages) * PAGE_BYTES + BUNDLE_BYTES, sum(b.count for b in blocks)
        self._bundles.append(Part(size, messages, blocks[-1].last, pages))
        self._loose, self._loose_size = [], 0
        return before - size


def _opened(bundle: Part) -> list[Block[Any]]:
    blocks = pickle.loads(b"".join(bundle.pages))  # which only this process has written
    return [Block(tag, first, last, array("d", numbers)) for tag, first, last, numbers in blocks]
