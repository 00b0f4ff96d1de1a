"""Each maker's LSL layout."""

import tomllib
from math import nan

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from gazestream.errors import GazestreamError
from gazestream.recordings import Profile, ReadOptions
from gazestream.recordings.trackers import profiles
from gazestream.recordings.trackers.layout import choose_layout
from gazestream.recordings.trackers.streams import REPLAY_SOURCE, StreamInfo

EYELINK = ["leftEyeX", "leftEyeY", "rightEyeX", "rightEyeY", "leftPupilArea"]
TOBII = [f"{e}_{k}:Screen{k.upper()}:screencoords:{e}" for e in ("left", "right") for k in "xy"]
SIDES = [f"{e}{k}:{k}:pixels:{e}" for e in ("left", "right") for k in ("ScreenX", "ScreenY")]

# The name, the channels, a sample at (0.25, 0.5) and a lost one.
LAYOUTS = {
    "pupil-core": (
        "pupil_capture",
        ["confidence:Confidence", "norm_pos_x:ScreenX:normalized", "norm_pos_y:ScreenY", "d"],
        [0.9, 0.25, 0.5, 3],
        [0.1, 0.25, 0.5, 3],
    ),
    "pupil-neon": ("Phone_Neon Gaze", 4, [400, 600, 3, 3], [nan, nan, 3, 3]),
    "pupil-invisible": ("pupil_invisible_Gaze", ["x::pixels", "y"], [272, 540], [nan, nan]),
    "tobii-pro": ("Tobii", TOBII, [nan, nan, 0.25, 0.5], [nan] * 4),
    "eyelink": ("EyeLink", EYELINK, [0, 0, 200, 300, 9], [0, 0, -32768, -32768, 0]),
    "gazepoint": (
        "GazepointEyeTracker",
        ["FPOGX", "FPOGY", "BPOGX::percent", "BPOGY::percent", "BPOGV"],
        [0.9, 0.9, 0.25, 0.5, 1],
        [0.9, 0.9, 0.25, 0.5, 0],
    ),
    "gazepoint-filtered": ("G", ["FPOGX::percent", "FPOGY", "FPOGV"], [0.25, 0.5, 1], [0, 0, 0]),
    "tobii-glasses-3": ("Gaze2d", ["gaze2d.x", "gaze2d.y"], [0.25, 0.5], [-3.4e38, -3.4e38]),
    "xdf-gaze": (
        "Any",
        [*SIDES, "a:Confidence::left", "b:Confidence::right"],
        [700, 9, 200, 300, 0, 1],
        [700, 9, 200, 300, 0, 0],
    ),
}


@pytest.fixture
def stream(stream_xml):
    return lambda *args, **more: StreamInfo.from_xml(stream_xml(*args, **more))


@pytest.mark.parametrize("profile", LAYOUTS)
def test_known_layouts(stream, same, profile):
    name, channels, seen, lost = LAYOUTS[profile]
    layout = choose_layout(stream(name, "Gaze", channels), ReadOptions(screen=(800, 600)))
    assert layout.profile.name == profile
    same(layout.samples(np.float32([seen, lost]), [1, 2]), [(1, 0.25, 0.5), (2, nan, nan)])
    assert len(layout.samples([], [])) == 0


def test_a_bare_stream_is_x_y_and_confidence(stream, same):
    chunk = np.float32([[0.25, 0.5, 1], [0.25, 0.5, 0]])
    samples = choose_layout(stream("mine", "Gaze", 3)).samples(chunk, [1, 2])
    chunk[:] = 0
    same(samples, [(1, 0.25, 0.5), (2, nan, nan)])


def test_the_relay_is_known_by_its_model(stream):
    desc = "<acquisition><model>Pupil Labs Neon</model></acquisition>"
    layout = choose_layout(stream("pupil_labs_Gaze", "Gaze", ["x::pixels", "y"], desc=desc))
    assert (layout.fov, layout.setup) == ((103, 77), "head-mounted")


def test_a_replay_is_in_fractions_whatever_its_name(stream, same):
    desc = "<gazestream><width_deg>40</width_deg><height_deg>30</height_deg></gazestream>"
    info = stream("neon_walk", "Gaze", ["x", "y", "speed_kmh"], REPLAY_SOURCE + "a", desc)
    layout = choose_layout(info, ReadOptions(screen=(800, 600)))
    samples = layout.samples([[0.25, 0.5, 80]], [1])
    same(samples, [(1, 0.25, 0.5)])
    assert (layout.fov, samples.speed_kmh.tolist()) == ((40, 30), [80])


def test_zones_come_as_one_channel_of_text(stream):
    layout = choose_layout(stream("cabin", "Gaze", ["zone"], format="string"))
    assert layout.samples([["road"], [""]], [1, 2]).zone.tolist() == ["road", ""]


def test_smi_writes_a_lost_eye_as_zeros(stream, same):
    layout = choose_layout(stream("iViewX", "Gaze", SIDES), ReadOptions(screen=(800, 600)))
    same(layout.samples([[0, 0, 200, 300], [0] * 4], [1, 2]), [(1, 0.25, 0.5), (2, nan, nan)])


def test_gazepoints_saccades_are_no_loss(stream):
    layout = choose_layout(stream("G", "gaze", ["FPOGX", "FPOGY", "FPOGV"]))
    rows = [[0.2, 0.5, 1], [0.2, 0.5, 1], [0.4, 0.5, 0], [0.4, 0.5, 0], [0.6, 0.5, 0]]
    lost = [layout.samples([row], [t]).lost[0] for t, row in enumerate(rows)]
    assert lost == [False, False, False, True, False]


def test_a_cabin_camera_sends_angles_head_and_eyelid(stream):
    channels = ["yaw::radians", "pitch::radians", "head_yaw::degrees", "eyelid"]
    samples = choose_layout(stream("cam", "Gaze", channels)).samples([[np.pi / 4, 0, 20, 9]], [1])
    found = {key: values[0] for key, values in samples.columns().items()}
    assert found == {"t": 1, "yaw": 45, "pitch": 0, "head_yaw": 20, "eyelid": 9}
    vector = Profile("mine", stream="cam", direction=["-#1", "#2", "#3"], eyelid="1-#4")
    layout = choose_layout(stream("cam", "Misc", 4), ReadOptions(profiles=[vector]))
    samples = layout.samples([[1, 0, 1, 0.25]], [1])
    assert (samples.yaw[0], samples.pitch[0], samples.eyelid[0]) == (-45, 0, 0.75)


def test_only_gaze_is_taken(stream):
    assert all(stream("a", kind, 2).is_gaze() for kind in ("Gaze", "Gaze2d", "Eyetracker"))
    assert not stream("pupil_capture_pupillometry_only", "Gaze", 7).is_gaze()
    assert stream("a", "Gaze", 2, REPLAY_SOURCE + "a").is_gaze()
    assert stream("Cam 1", "Misc", 2).is_gaze([Profile("mine", stream="cam*")])
    assert not stream("a", "EEG", 2).is_gaze()
    assert not stream("pupil_capture_fixations", "Gaze", 2).is_gaze()
    assert not stream("a", "Gaze", 2, "gazestream:a").is_gaze([Profile("all", stream="*")])


@pytest.mark.parametrize(
    ("channels", "message"),
    [
        (["pupil_l", "pupil_r"], "Its channels are pupil_l, pupil_r"),
        (4, "Its channels are #1, #2, #3, #4"),
        (["a:ScreenX:degrees", "b:ScreenY:degrees"], "its gaze is in 'degrees'"),
    ],
)
def test_an_unknown_layout_is_not_guessed(stream, channels, message):
    with pytest.raises(GazestreamError, match=rf"(?s){message}.*\[\[profiles]]"):
        choose_layout(stream("mine", "Gaze", channels))


def test_the_suggested_config_lines_work(stream, same):
    info = stream("EyeLink [2]", "Gaze", EYELINK)
    with pytest.raises(GazestreamError, match="pixels") as error:
        choose_layout(info)
    config = tomllib.loads(str(error.value).partition("\n")[2])
    options = ReadOptions(profiles=TypeAdapter(list[Profile]).validate_python(config["profiles"]))
    same(choose_layout(info, options).samples([[0, 0, 480, 540, 9]], [1]), [(1, 0.25, 0.5)])


@pytest.mark.parametrize("scale", [(1, 1), (1920, 1080)])
def test_a_screen_applies_only_to_gaze_that_is_in_pixels(stream, scale):
    layout = choose_layout(stream("own", "Gaze", 2), ReadOptions(screen=(1920, 1080)))
    gaze, t = np.linspace([0.2, 0.6], [0.3, 0.7], 100), np.arange(100) / 100
    parts = [layout.samples(gaze[i : i + 10] * scale, t[i : i + 10]) for i in range(0, 100, 10)]
    assert np.concatenate([part.y for part in parts]) == pytest.approx(gaze[:, 1])


def test_fractions_are_not_taken_for_pixels(stream):
    layout = choose_layout(stream("my neon script", "Gaze", 2))
    with pytest.raises(GazestreamError, match="fractions, not px"):
        layout.samples(np.full((60, 2), 0.4), np.arange(60) / 200)


def test_profiles_are_checked_by_pydantic():
    check = TypeAdapter(Profile).validate_python
    for profile in profiles.built_in().values():
        assert check(vars(profile)).name == profile.name
    for wrong in [{"unit": "inch"}, {"colour": 1}, {"screen": [0, 1]}, {"x": ["a", "b"]}]:
        with pytest.raises(ValidationError):
            check({"name": "mine", **wrong})
