"""Keeps liblsl's threads from crowding out the engine."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def giving_way() -> Iterator[None]:
    """On Linux, threads that start within this do not interrupt others when they wake.

    Each sample wakes its inlet's thread. With dozens of them, the engine would hardly get to run.
    """
    with ExitStack() as stack:
        if sys.platform == "linux":
            with suppress(OSError):  # a sandbox may forbid it
                if os.sched_getscheduler(0) == os.SCHED_OTHER:
                    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                    stack.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield
