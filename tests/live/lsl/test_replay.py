"""What a reader gets from the outlets of `replay --lsl`."""

import asyncio

import numpy as np

from gazestream import Recording, Samples
from support.lsl import pylsl

# isort: split
from gazestream.live.lsl.inlet import Inlet
from gazestream.live.tools.held_names import REPEAT_EVERY
from gazestream.live.tools.lsl_replay import replay


async def test_a_file_with_a_row_for_each_glance_is_replayed_without_pauses():
    glances = Samples(np.array([0.0, 5, 8]), zone=np.array(["forward", "phone", ""], object))
    shares, stamps = [], []
    playing = asyncio.create_task(replay([Recording("glances", glances)], 1000, shares.append))
    (found,) = await asyncio.to_thread(pylsl.resolve_byprop, "name", "glances", timeout=60)
    async with Inlet(found) as inlet, asyncio.timeout(60):
        while not stamps or stamps[-1] - stamps[0] < 7.99:
            stamps.extend(inlet.pull()[1])
            await asyncio.sleep(0.01)
    await playing
    assert np.diff(stamps).max() <= REPEAT_EVERY + 1e-6
    assert shares[-1] == 1
