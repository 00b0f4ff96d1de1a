"""The service as a process, with real LSL outlets in each maker's layout."""

import asyncio
import json
import signal
import subprocess
import sys
import tomllib
from contextlib import contextmanager, suppress

import numpy as np
import pytest

from gazestream import Samples
from gazestream.core.messages import to_json
from gazestream.settings import load_settings
from support.gaze import simulated, write
from support.lsl import Reader, outlet, pylsl, send
from support.parts import Process, binary, connected, free_port, gazestream, until

CONFIG = """
screen = "2048x1024"

[[zones]]
name = "lamp"
rect = [2.0, 2.0, 2.5, 2.5]
dwell = 0.5

[[profiles]]
name = "rig"
stream = "rig*"
x = "#4"
y = "#1"
unit = "percent"
"""
W, H = 2048, 1024
TOBII = [
    f"{eye}_{axis}:{kind}:{unit}:{eye}"
    for eye in ("left", "right")
    for axis, kind, unit in [
        ("x", "ScreenX", "screencoords"),
        ("y", "ScreenY", "screencoords"),
        ("pupil", "Diameter", "mm"),
    ]
]
EYELINK = ["leftEyeX", "leftEyeY", "rightEyeX", "rightEyeY", "leftPupilArea", "rightPupilArea"]
EYELINK += ["pixelsPerDegreeX", "pixelsPerDegreeY", "eyelink_timestamp", "LSL_timestamp"]
CORE = ["confidence:Confidence", "norm_pos_x:ScreenX:normalized", "norm_pos_y:ScreenY:normalized"]
FILTERED = ["FPOGX::percent", "FPOGY::percent", "FPOGS", "FPOGD", "FPOGID", "FPOGV"]


def marked(values, marker=0.0):
    return np.nan_to_num(values, nan=marker)


def sometimes(values):
    """An eye that is lost for every third sample."""
    return np.where(np.arange(len(values)) % 3, values, np.nan)


# The name, type and channels; the channels' values from x and y; the field of view and the set-up.
LAYOUTS = {
    "pupil-core": (
        ("pupil_capture", "Gaze", CORE + [f"more_{i}" for i in range(19)]),
        lambda x, y: [np.isfinite(x) * 0.7 + 0.2, marked(x), 1 - marked(y), *[3] * 19],
        (None, "head-mounted"),
    ),
    "pupil-neon": (
        ("Phone_Neon Gaze", "Gaze", ["x::pixels", "y::pixels", "PupilDiameter"]),
        lambda x, y: [x * 1600, y * 1200, 4],
        ((103, 77), "head-mounted"),
    ),
    "pupil-invisible": (
        ("pupil_invisible_Gaze", "Gaze", ["x::pixels", "y::pixels"]),
        lambda x, y: [x * 1088, y * 1080],
        ((82, 82), "head-mounted"),
    ),
    "tobii-pro": (
        ("Tobii", "Eyetracker", TOBII),
        lambda x, y: [sometimes(x), sometimes(y), 3, x, y, 3],
        (None, "screen"),
    ),
    "eyelink": (
        ("EyeLink", "Gaze", [f"{label}:eyetracking" for label in EYELINK]),
        lambda x, y: [0, 0, marked(x * W, -32768), marked(y * H, -32768), *[9] * 6],
        (None, "screen"),
    ),
    "gazepoint": (
        ("GazepointEyeTracker", "gaze", [*FILTERED, "BPOGX::percent", "BPOGY::percent", "BPOGV"]),
        lambda x, y: [0.9, 0.1, 0, 0, 0, 1, marked(x), marked(y), np.isfinite(x)],
        (None, "screen"),
    ),
    "gazepoint-filtered": (
        ("Gazepoint short", "gaze", FILTERED),
        lambda x, y: [marked(x), marked(y), 0, 0, 0, np.isfinite(x)],
        (None, "screen"),
    ),
    "xdf-gaze": (
        ("convention", "Gaze", ["c:Confidence", "b:ScreenY:pixels:both", "a:ScreenX:pixels:both"]),
        lambda x, y: [np.isfinite(x), marked(y * H), marked(x * W)],
        (None, None),
    ),
    "plain": (("script", "Gaze", 2), lambda x, y: [x * W, y * H], (None, None)),
    "rig": (("rig 1", "Misc", 4), lambda x, y: [y * 100, 7, 7, x * 100], (None, None)),
}
FRACTIONS = ["x::normalized", "y::normalized"]


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("lsl") / "lab.toml"
    path.write_text(CONFIG)
    return path


@pytest.fixture(scope="module")
def engine(config):
    return load_settings(config).engine()


@contextmanager
def serving(config):
    port = free_port()
    options = "--lsl", "--web", "off", "--listen", f"127.0.0.1:{port}", "--config", config
    with Process(config.parent, "serve", *options) as process:
        process.port = port
        yield process


@pytest.fixture(scope="module")
def service(config):
    with serving(config) as process:
        yield process


@pytest.fixture
async def client(service):
    async with connected(service.port) as client:
        await client.status()
        yield client


def expected(engine, name, samples, kind="prediction", source=(None, None)):
    """What the engine says of a stream that has not ended."""
    messages = engine.stream(name, *source).push(samples)
    return [json.loads(to_json(message)) for message in messages if message.type == kind]


def spoken(messages):
    """Less the predictions that silence adds."""
    return [message for message in messages if message.get("reason") != "tracking_lost"]


async def hears(heard, wanted):
    assert wanted
    with suppress(TimeoutError):
        await until(lambda: len(spoken(heard())) >= len(wanted), 30)
    assert spoken(heard()) == wanted


def gaze(seconds=20, seed=0, start=1000.0):
    return simulated(seconds, seed=seed, start=start)


async def test_every_layout_at_once_equals_the_engine(client, engine, service):
    async def play(seed, profile):
        (name, kind, channels), columns, source = LAYOUTS[profile]
        samples, tracker = gaze(seed=seed), outlet(name, channels, kind, rate=600)
        await send(tracker, samples.t, *columns(samples.x.astype(float), samples.y.astype(float)))
        for kind in ("prediction", "fixation"):
            wanted = expected(engine, name, samples, kind, source)
            await hears(lambda kind=kind: client.messages(name, kind), wanted)
        assert client.messages(name, "error") == []
        assert any(name in line and line.endswith(profile) for line in service.log().splitlines())

    others = [outlet("EEG", 2, "EEG"), outlet("pupil_capture_fixations", 2)]
    await asyncio.gather(*(play(seed, profile) for seed, profile in enumerate(LAYOUTS)))
    assert not any(other.have_consumers() for other in others)


async def test_lsl_mqtt_and_predict_agree_and_lsl_out_is_on_the_gaze_clock(
    client, config, tmp_path
):
    samples = gaze(40)
    predictions, fixations = Reader("gazestream-predictions"), Reader("gazestream-fixations")
    tracker = outlet("by-lsl", FRACTIONS, form="float32")
    await send(tracker, samples.t, samples.x, samples.y)
    before = pylsl.local_clock()
    await client.send("by-mqtt", binary(samples), "gaze/binary")
    files = [write(samples, tmp_path / f"{name}.csv") for name in ("by-lsl", "by-mqtt")]
    done = await asyncio.to_thread(gazestream, "predict", *files, "--config", config)
    printed = list(map(json.loads, done.stdout.splitlines()))
    for name in ("by-lsl", "by-mqtt"):
        wanted = [message for message in printed if message["stream"] == name][:-1]  # not the end
        await hears(lambda name=name: client.messages(name, "prediction"), wanted)
        await hears(lambda name=name: predictions.messages(name), wanted)
    for reader, key in [(predictions, "t"), (fixations, "start")]:
        stamps, times = zip(*((t, m[key]) for t, m in reader.stamped("by-lsl")), strict=True)
        assert stamps == pytest.approx(times, abs=0.01)
    assert all(before - 0.01 < t <= pylsl.local_clock() for t, _ in predictions.stamped("by-mqtt"))


async def test_a_replay_equals_predict_and_is_stamped_on_the_lsl_clock(client, config, tmp_path):
    zones = tmp_path / "cabin.csv"
    rows = (f"{i / 10},{['forward', 'phone', ''][i // 30 % 3]},{i}\n" for i in range(200))
    zones.write_text("t,zone,speed_kmh\n" + "".join(rows))
    files = [write(simulated(20), tmp_path / "neon_walk.csv"), zones]
    reader, before = Reader("gazestream-predictions"), pylsl.local_clock()
    options = "--fov", "40x25", "--config", config
    _, done = await asyncio.gather(
        asyncio.to_thread(gazestream, "replay", *files, "--lsl", "--speed", 100, *options),
        asyncio.to_thread(gazestream, "predict", *files, *options),
    )
    printed = list(map(json.loads, done.stdout.splitlines()))
    for name in ("neon_walk", "cabin"):
        wanted = spoken(message for message in printed if message["stream"] == name)
        await hears(lambda name=name: reader.messages(name), wanted)
        shifts = [t - message["t"] for t, message in reader.stamped(name)]
        assert before < shifts[0] < pylsl.local_clock()
        assert np.ptp(shifts) < 0.01


async def test_an_outlet_that_returns_keeps_its_name_and_state(client, engine, service):
    samples, name = gaze(), "back_again__"
    for part in (samples[:600], samples[600:]):
        left = service.log().count(f"{name!r} has left")
        tracker = outlet("back/again+#", FRACTIONS)
        await send(tracker, part.t, part.x, part.y)
        wanted = expected(engine, name, samples[samples.t <= part.t[-1]])
        await hears(lambda: client.messages(name, "prediction"), wanted)
        await until(lambda: client.messages(name, "prediction")[-1]["reason"] == "tracking_lost")
        del tracker
        await until(lambda left=left: service.log().count(f"{name!r} has left") > left)


async def test_trackers_of_one_name_stay_apart(client, engine):
    first = outlet("twin", FRACTIONS, source_id="A")
    for seed, source_id in enumerate("AB"):
        tracker = first if source_id == "A" else outlet("twin", FRACTIONS, source_id=source_id)
        samples, name = gaze(5, seed), ["twin", "twin-B"][seed]
        await send(tracker, samples.t, samples.x, samples.y)
        wanted = expected(engine, name, samples)
        await hears(lambda name=name: client.messages(name, "prediction"), wanted)


async def test_health_tells_the_measured_rate_loss_and_faults(client, service):
    rng, tracker = np.random.default_rng(0), outlet("shaky", FRACTIONS, rate=600)
    t = 500 + np.arange(1000) / 125
    x, y = 0.5 + rng.normal(0, 0.001, (2, 1000))
    x[np.arange(1000) % 50 >= 40] = np.nan
    order = np.r_[0:500, 499, 499, 499, 490, 480, 500:1000]
    await send(tracker, t[order], x[order], y[order])
    reader = Reader("gazestream-health")

    def reports():  # a stream is reported on while it sends
        tracker.push_sample([0.5, 0.5], t[-1])
        return reader.messages("shaky")

    (health,) = await until(reports)
    assert (health["rate_hz"], health["samples"], health["late"]) == (125, 1000, 2)
    assert health["duplicates"] > 3
    assert health["lost"] == pytest.approx(0.2, abs=0.02)
    assert 0.02 < health["precision_deg"] < 0.2
    assert (await until(lambda: client.messages("shaky", "health")))[0] == health
    await until(lambda: "'shaky' is live: 125 Hz, 2" in service.log())


@pytest.mark.parametrize(
    ("name", "channels", "scale", "step", "cause"),
    [
        ("odd", ["alpha", "beta"], 1, 1, "Its channels are alpha, beta"),
        ("large", FRACTIONS, 1000, 1, "seem to be pixels, not fractions"),
        ("small", ["x::pixels", "y::pixels"], 1, 1, "seem to be fractions, not px"),
        ("fast", FRACTIONS, 1, 1000, "looks like milliseconds"),
    ],
)
async def test_what_cannot_be_read_gets_its_cause_and_no_predictions(
    client, name, channels, scale, step, cause
):
    samples, tracker = gaze(), outlet(name, channels)
    await send(tracker, samples.t * step, samples.x * scale, samples.y * scale)
    error = (await until(lambda: client.messages(name, "error")))[0]["message"]
    assert cause in error
    if step == 1:
        assert tomllib.loads(error.partition("\n")[2])["profiles"][0]["stream"] == name
    assert spoken(client.messages(name, "prediction")) == []


async def test_odd_outlets_harm_nothing(client, engine, service):
    odd = [outlet("none", 0), outlet("racing", rate=2e5), outlet("words", ["note"], form="string")]
    zones = outlet("bytes", ["zone", "speed_kmh"], form="string")
    whole = outlet("whole", 2, form="int16")
    samples = gaze(5)
    x, y = np.round(marked(samples.x) * W), np.round(marked(samples.y) * H)
    await until(zones.have_consumers)
    zones.push_sample([b"\xff\0", "fast"])
    await send(whole, samples.t, x, y)
    wanted = expected(engine, "whole", Samples(samples.t, x / W, y / H))
    await hears(lambda: client.messages("whole", "prediction"), wanted)
    for cause in ("no channels", "declares 200000 Hz", "holds text; zones", "is no number"):
        await until(lambda cause=cause: cause in service.log())
    del odd


async def test_all_goes_on_while_the_broker_is_away(config, engine, tmp_path):
    """And a stream in pixels, without a screen, is told what to give."""
    (own := tmp_path / "own.toml").write_text(CONFIG.replace('screen = "2048x1024"', "prefix='b'"))
    options = "--lsl", "--web", "off", "--broker", f"127.0.0.1:{free_port()}", "--config", own
    with Process(tmp_path, "serve", *options) as service:
        predictions, events = Reader("b-predictions"), Reader("b-events")
        pixels, link = outlet("pixels"), outlet("link", EYELINK)
        tracker = outlet("away", FRACTIONS)
        await until(lambda: all(f"{n!r} is on LSL" in service.log() for n in ("away", "pixels")))
        samples = gaze(1.5, start=pylsl.local_clock())
        samples = Samples(samples.t, samples.x * 0 + 2.2, samples.y * 0 + 2.2)
        for t, x, y in zip(samples.t, samples.x, samples.y, strict=True):
            await asyncio.sleep(t - pylsl.local_clock())
            tracker.push_sample([x, y], t)
            pixels.push_sample([900, 500], t)
        await hears(lambda: predictions.messages("away"), expected(engine, "away", samples))
        await hears(lambda: events.messages("away"), expected(engine, "away", samples, "event"))
        await until(lambda: service.log().count("--screen") == 2)
        assert link.have_consumers()


FROZEN = """
import sys, time, pylsl
info = pylsl.StreamInfo("frozen", "Gaze", 2, 0, "float32", "frozen")
outlet = pylsl.StreamOutlet(info)
while True:
    outlet.push_sample([900, float(sys.argv[1])])
    time.sleep(0.02)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
async def test_a_frozen_outlet_is_replaced_and_does_not_hold_up_the_end(config):
    with serving(config) as service:
        async with connected(service.port) as client:
            await freeze_two_outlets(client, service)


async def freeze_two_outlets(client, service):
    def last(kind, key):
        return [message[key] for message in client.messages("frozen", kind)][-1:]

    trackers = []
    try:
        for y in (256, 512):
            client.heard.clear()
            trackers.append(subprocess.Popen([sys.executable, "-c", FROZEN, str(y)]))
            await until(lambda: spoken(client.messages("frozen", "prediction")))
            trackers[-1].send_signal(signal.SIGSTOP)
            await until(lambda: last("prediction", "reason") == ["tracking_lost"])
        assert last("fixation", "y") == [0.25]  # the second ended the fixation of the first
        service.process.terminate()
        assert await asyncio.to_thread(service.process.wait, 20) == 0
    finally:
        for tracker in trackers:
            tracker.kill()
            tracker.wait()
