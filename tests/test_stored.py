"""One small file of each stored format, of simulated gaze. They never change, and always open."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from gazestream import Engine, load_model, read_dataset
from gazestream.core.checkpoint import restore
from gazestream.core.rules.plan import Rules
from gazestream.live.cluster.jetstream.layout import Layout
from gazestream.model.fit.mirror import mirror_image
from support.gaze import simulated
from support.scripted import of
from support.web import served

STORED = Path(__file__).parent / "stored"


def test_recordings_of_version_1():
    gaze, cabin = read_dataset(STORED / "version-1-recordings")
    assert (gaze.label, gaze.subject, gaze.fov, gaze.setup) == ("read", "p0", (50, 30), "screen")
    assert (len(gaze.samples), gaze.samples.t[0], np.isnan(gaze.samples.x).sum()) == (211, 100, 5)
    assert np.nansum(gaze.samples.x) == pytest.approx(102.6496, abs=1e-3)
    assert (cabin.label, cabin.samples.zone.tolist()) == ("=drive", ["forward", "", "left mirror"])
    assert cabin.samples.speed_kmh == pytest.approx([80, np.nan, 81], nan_ok=True)


def test_recordings_of_version_1_with_the_later_columns():
    gaze, cabin = (each.samples for each in read_dataset(STORED / "version-1-every-column"))
    assert gaze.trial.tolist() == [""] * 2 + ["3"] * 4
    assert gaze.stimulus.tolist() == [""] * 2 + ["map.png"] * 4
    assert (gaze.pupil[0], gaze.target_x[0], gaze.target_y[0]) == pytest.approx((3.5, 0.2, 0.6))
    assert (cabin.yaw[0], cabin.pitch[0], cabin.speed_kmh[0]) == (10, -14, 80)
    assert (cabin.head_yaw[0], cabin.head_pitch[0], cabin.eyelid[0]) == (6, -8, 9)


def test_a_model_of_version_1_still_says_the_same():
    stream = Engine(load_model(STORED / "version-1.model")).stream(explain=True)
    samples = read_dataset(STORED / "version-1-recordings")[0].samples
    last = of(stream.push(samples) + stream.finish(), "prediction")[-1]
    assert (last.label, last.probabilities["scan"]) == ("read", pytest.approx(0.0065788, abs=1e-6))
    assert (last.nearest[0].recording, last.nearest[0].similarity) == ("p1_read", 0.691)


def test_a_model_of_version_2_still_says_the_same_of_mirrored_gaze():
    stream = Engine(load_model(STORED / "version-2.model")).stream()
    samples = mirror_image(read_dataset(STORED / "version-1-recordings")[0]).samples
    last = of(stream.push(samples) + stream.finish(), "prediction")[-1]
    assert (last.label, last.probabilities["scan"]) == ("read", pytest.approx(0.0422453, abs=1e-6))


def restored(name):
    rules = Rules(zones=[{"name": "lamp", "rect": [0, 0, 1, 1], "dwell": 1, "role": "task"}])
    engine = Engine(load_model(STORED / "for-checkpoint.model"), rules)
    return restore((STORED / name).read_bytes(), engine)


def test_a_checkpoint_of_version_1_goes_on():
    stream = restored("version-1.checkpoint")
    assert (stream.name, stream.t, stream.health().samples) == ("stored", 12, 721)
    assert len(stream.signature())
    said = stream.push(simulated(2, start=12.01, blinks=False))
    assert {m.reason for m in of(said, "prediction")} <= {None, "unsure"}
    assert {m.type for m in said} == {"prediction", "fixation", "attention"}


def test_a_checkpoint_of_version_1_keeps_its_trial():
    (trial,) = of(restored("version-1-in-a-trial.checkpoint").finish(), "trial")
    assert (trial.trial, trial.stimulus, trial.start, trial.end) == ("3", "map.png", 1, 4)
    assert (trial.zones["lamp"].fixations, trial.zones["lamp"].dwell_s) == (16, 2.65)


def test_a_cluster_of_version_1_is_found_under_the_same_names():
    layout = Layout.model_validate_json((STORED / "version-1-cluster.json").read_bytes())
    assert (layout.log, layout.store) == ("gazestream-gaze-f78e0797", "gazestream-state-f78e0797")
    assert (layout.subject("state"), layout.partitions) == ("$GAZE.0a1b2c.state", 32)
    assert [address.port for address in layout.servers + layout.mqtt] == [4222, 1883]


@pytest.mark.parametrize(("version", "count"), [(1, 2), (2, 1)])
async def test_a_teach_folder_opens_whole_and_its_model_is_live(
    version, count, mosquitto, tmp_path
):
    folder = shutil.copytree(STORED / f"version-{version}-teach", tmp_path / "teach")
    files = sorted(path.name for path in folder.glob("*.model"))
    async with served(mosquitto, folder) as web:
        assert web.hub.engine.model.classes == ("read", "scan")
        teach = await web.panel("teach", lambda teach: teach["loaded"])
        assert [model["name"] for model in teach["models"]] == files
        assert (len(files), teach["live"]) == (count, files[-1])
        assert teach["previous"] == (files[0] if version == 1 else None)
        assert (teach["estimate"]["windows"], teach["models"][-1]["outdated"]) == (6, False)
        assert [(r["label"], round(r["seconds"])) for r in teach["recordings"]] == [
            ("read", 17),
            ("scan", 17),
        ]
        if version == 2:
            assert [(work["subject"], work["kept"]) for work in teach["cut_short"]] == [("P2", 0)]
            setup = await web.panel("setup")
            assert (setup["commands"], setup["edits"]["offer"]) == (["lamp"], ["old"])
            assert await web.status(f"/page/picture/{setup['pictures']['map.png']}") == 200
        assert await web.act("live", name=teach["previous"], seen=teach["live"]) is None
    async with served(mosquitto, folder) as web:
        assert (await web.panel("teach"))["live"] == teach["previous"]
