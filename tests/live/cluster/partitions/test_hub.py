"""A worker's hub, on a clock that the test sets: ids, repeats, lateness and silence."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream import Engine, GazestreamError
from gazestream.live.cluster.jetstream.subjects import levels_of, subject_of
from gazestream.live.cluster.partitions.hub import Holding, WorkerHub
from gazestream.live.cluster.partitions.viewers import restore_viewers, save_viewers
from gazestream.live.output import Listener
from gazestream.settings import Settings
from support.outputs import Repeats
from support.parts import binary
from support.scripted import positions

SETTINGS = Settings(
    zones=[
        {"name": "road", "rect": [0.5, 0, 1, 1], "role": "road"},
        {"name": "lamp", "rect": [0, 0, 0.5, 1], "dwell": 0.5},
    ]
)
GAZE = positions(SETTINGS.rules, [("road", 2), ("lamp", 1)] * 10, rate=50)
COMMANDS = [2.5 + 3 * i for i in range(10)]
START = 1.8e9


class Desk:
    """A worker with one stream, whose frame `i` holds the tenth of a second before `i / 10`."""

    def __init__(self, engine, since=-1, until=1000, saved=b"", fired=None):
        self.now, self.live, self.old = 0.0, [], []
        hub = self.hub = WorkerHub(Engine(engine.model, SETTINGS.rules), SETTINGS, "e", self.clock)
        times = {"since": since, "until": until, "fired": since if fired is None else fired}
        self.holding = Holding(SimpleNamespace(**{key: START + t for key, t in times.items()}))
        self.holds, self.noted = True, times["fired"]
        hub.attach(Listener(lambda m: self.live.append(json.loads(hub.encode(m)))))
        hub.attach(Repeats(lambda m: self.old.append(json.loads(hub.encode(m)))))
        restore_viewers(hub, self.holding, saved)

    def clock(self):
        return START + self.now

    def read(self, frames, came=lambda i: i / 10, now=None):
        for i in frames:
            self.now = came(i) if now is None else max(now, came(i))
            frame = binary(GAZE[5 * i - 5 : 5 * i])
            self.hub.take(self.holding, i, START + came(i), "car", "gaze/binary", frame)
            self.hub.tick_partition(self.holding, START + came(i))
            while self.holds and not self.holding.commands.empty():
                self.hub.fire(self.holding.commands.get_nowait())
                self.noted = came(i) + 1e-3

    def wait(self, until):
        while self.now < until:
            self.now += 0.2
            self.hub.tick_partition(self.holding, self.clock())

    def save(self):
        return save_viewers(self.hub, self.holding)

    def said(self, kind):
        return [m for m in self.old + self.live if m["type"] == kind]

    def fired(self):
        return [round(m["t"], 1) for m in self.said("event")]


@given(checkpoint=st.integers(1, 60), replayed=st.integers(0, 50), lease=st.integers(0, 12))
def test_a_replay_repeats_predictions_by_id_and_fires_nothing_twice(
    engine, checkpoint, replayed, lease
):
    death, whole = checkpoint + replayed, Desk(engine)
    whole.read(range(1, 160))
    until = (death + lease) / 10 + 0.01
    first = Desk(engine, until=until)
    first.read(range(1, checkpoint + 1))
    saved = first.save()
    first.read(range(checkpoint + 1, death + 1))
    second, first.holds = Desk(engine, since=until, saved=saved, fired=first.noted), False
    second.read(range(checkpoint + 1, 160), now=until)
    by_id = {m["id"]: m for m in first.said("prediction") + second.said("prediction")}
    assert list(by_id.values()) == whole.said("prediction")
    assert all(m["t"] > until - 0.15 for m in second.live if m["type"] == "prediction")
    first.read(range(death + 1, 160), now=until)  # it was only frozen
    assert second.fired() == COMMANDS[len(first.fired()) : 5]
    for kind in "event", "dwell":
        assert first.said(kind) + second.said(kind) == whole.said(kind)
    # While a worker catches up, and for a moment after, nobody is called attentive.
    both = first.said("attention") + second.said("attention")
    said = [m for m in both if m["state"] != "unknown"]
    assert said == [m for m in whole.said("attention") if m in said]
    assert all(m in said for m in whole.said("attention") if m["t"] > until + 2.5)
    assert whole.fired() == COMMANDS[:5]


@pytest.mark.parametrize(("wait", "fired"), [(1.8, [2.5]), (2.1, [])])
def test_a_command_that_waited_in_the_log_is_not_late(engine, wait, fired):
    desk = Desk(engine)
    desk.read(range(1, 31), now=2.5 + wait)
    assert desk.fired() == fired
    assert all(desk.now - m["t"] <= 2.1 for m in desk.said("attention"))
    assert [m["message"][:19] for m in desk.said("error")] == ["'lamp' was not sent"][len(fired) :]


@pytest.mark.parametrize("moved", [False, True])
def test_gaze_that_reaches_the_log_late_fires_nothing(engine, moved):
    """As when the servers elect a leader, and no worker can watch the stream meanwhile."""
    desk = Desk(engine)
    desk.read(range(1, 41))
    desk = Desk(engine, since=5, saved=desk.save()) if moved else desk
    desk.read(range(41, 160), came=lambda i: max(i / 10, 12 + i / 1000))
    assert desk.fired() == [2.5, 11.5, 14.5][moved:]


def test_only_silence_in_the_log_is_tracking_lost(engine):
    desk = Desk(engine)
    desk.read(range(1, 100), now=60)
    assert not [m for m in desk.said("prediction") if "clock" in m["id"]]
    desk = Desk(engine)
    desk.read(range(1, 100))
    desk.wait(11.4)
    assert desk.live[-1]["reason"] == "tracking_lost"


def test_the_alerts_of_a_silent_stream_are_not_repeated_by_the_next_worker(engine):
    first = Desk(engine, until=14)
    first.read(range(1, 100))
    first.wait(14)
    second = Desk(engine, since=14, saved=first.save())
    second.now = 14
    second.wait(20)
    before, after = ([m["t"] for m in desk.said("attention")] for desk in (first, second))
    assert 12 < max(before) < min(after) < 18 < max(after)


def test_no_message_is_dropped_however_far_behind(engine):
    desk = Desk(engine)
    desk.read(range(1, 100), now=200)
    assert desk.hub.viewers["car"].stream.health().samples == 495


def test_a_departed_stream_leaves_the_checkpoint(engine):
    desk = Desk(engine)
    desk.read(range(1, 10))
    assert b'"car"' in desk.save()
    desk.wait(122)
    assert desk.save() == b""


def test_a_damaged_stream_starts_afresh_and_harms_no_other(engine, caplog):
    desk = Desk(engine)
    desk.read(range(1, 10))
    desk.hub.take(desk.holding, 10, desk.clock(), "van", "gaze/info", b'{"fov": [80, 60]}')
    desk.hub.take(desk.holding, 11, desk.clock(), "van", "gaze/binary", binary(GAZE[:5]))
    viewers = Desk(engine, saved=desk.save()[:-1] + b"?").hub.viewers
    assert viewers["car"].stream.t == GAZE.t[44]
    assert (viewers["van"].stream, viewers["van"].fov) == (None, (80, 60))
    assert "'van': the checkpoint is damaged" in caplog.text


@given(st.lists(st.text("ab.$ü-", max_size=4), min_size=1, max_size=4))
def test_topics_survive_as_subjects(levels):
    assert levels_of(subject_of("/".join(levels))) == levels


@pytest.mark.parametrize("topic", ["living room/lamp", "a/*", ">", "a\r\nb"])
def test_a_topic_that_nats_cannot_carry_is_refused(topic):
    with pytest.raises(GazestreamError, match="NATS cannot carry"):
        subject_of(topic)


@pytest.mark.parametrize("checkpoint", [0, 12, 25, 52])
def test_trials_outlive_a_takeover_and_keep_their_ids(engine, checkpoint):
    """The first marker comes before any gaze, and the others a second after theirs."""
    markers = {0: (0, "1"), 30: (2.04, "2"), 60: (5.04, None)}

    def read(desk, frames):
        for i in frames:
            desk.read([i] if i else [])
            if i in markers:
                payload = json.dumps(dict(zip(("t", "trial"), markers[i], strict=True))).encode()
                desk.hub.take(desk.holding, i, START + i / 10, "car", "gaze/marker", payload)

    whole, first = Desk(engine), Desk(engine, until=7)
    read(whole, range(100))
    read(first, range(checkpoint + 1))
    second = Desk(engine, since=7, saved=first.save())
    read(first, range(checkpoint + 1, 66))
    read(second, range(checkpoint + 1, 100))
    assert [(m["trial"], m["start"], m["end"]) for m in whole.said("trial")] == [
        ("1", 0, 2.02),
        ("2", 2.04, 5.02),
    ]
    by_id = {m["id"]: m for m in first.said("trial") + second.said("trial")}
    assert list(by_id.values()) == whole.said("trial")
