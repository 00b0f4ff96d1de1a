"""What keeps one stream from harming another, or the machine."""

import ctypes
import math
import sys

BEHIND = 0.25
"""Seconds that messages may queue for before the service counts as behind."""


def give_back_memory() -> None:
    """Unless asked, glibc keeps what was freed below the top of its heap."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def allow_many_files() -> None:
    """Each client takes a file descriptor and each LSL inlet 15, and macOS starts with 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft < (wanted := min(10_240, hard)):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class Allowance:
    """Lets a burst through, and then so many a second."""

    __slots__ = ("_at", "_burst", "_left", "_rate")

    def __init__(self, burst: int, rate: float) -> None:
        self._burst, self._rate, self._left, self._at = burst, rate, float(burst), -math.inf

    def take(self, now: float) -> bool:
        self._left, self._at = min(self._left + (now - self._at) * self._rate, self._burst), now
        allowed = self._left >= 1
        self._left -= allowed
        return allowed
