"""The main job, as a newcomer does it: `serve` as it comes, with real gaze from several labs."""

import asyncio
import json
import shutil

import pytest

from support.parts import MOSQUITTO, Process, connected, free_port, gazestream, until

LABELS = {"benfatto": "read", "gazecom": "look", "webqamgaze": "read"}


@pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")
async def test_replayed_recordings_get_the_predictions_of_predict(data, tmp_path):
    files = [
        shutil.copy(min((data / "labs" / lab).glob("P01_*.csv")), tmp_path / f"{lab}.csv")
        for lab in LABELS
    ]
    port = free_port()
    ports = {"GAZESTREAM_LISTEN": f"127.0.0.1:{port}", "GAZESTREAM_WEB": f"127.0.0.1:{free_port()}"}
    with Process(tmp_path, "serve", env=ports) as service:
        printed = await asyncio.to_thread(gazestream, "predict", *files)
        async with connected(port) as client:
            await client.status()
            broker = "--broker", f"mqtt://127.0.0.1:{port}"
            await asyncio.to_thread(gazestream, "replay", *files, *broker, "--speed", 30)
            await until(lambda: service.log().count("' ended") == len(files))
            for lab, label in LABELS.items():
                wanted = [
                    m for m in map(json.loads, printed.stdout.splitlines()) if m["stream"] == lab
                ]
                await until(
                    lambda lab=lab, last=wanted[-1]: last in client.messages(lab, "prediction")
                )
                # A stall of the test makes the wall clock add predictions of lost tracking.
                heard = client.messages(lab, "prediction")
                assert [m for m in heard if m in wanted or m["reason"] != "tracking_lost"] == wanted
                assert wanted[-1]["label"] == label
    assert "mosquitto" in service.log().lower()
