"""What the service holds of each stream, and its limits."""

import asyncio
import csv
import tracemalloc
from itertools import pairwise
from time import monotonic
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream.core.messages import Attention, Fixation, Prediction
from gazestream.live.web.history import roster as limits
from gazestream.live.web.history import views
from gazestream.live.web.history.export import predictions_csv
from gazestream.live.web.history.roster import Roster
from gazestream.live.web.history.run import RUN_BYTES
from gazestream.recordings.formats.cells import guard
from support.gaze import simulated
from support.parts import until
from support.web import NASTY


def prediction(name, t, label="a", classes="abc", **trial):
    shares = dict.fromkeys(classes, 1 / len(classes))
    return Prediction(name, t, label, 0.5, shares, None if label else "unsure", **trial)


def table(run):
    return list(csv.DictReader("".join(predictions_csv(run)).splitlines()))


async def test_each_run_can_be_saved_after_its_end(serve, folder):
    async def saved(query=""):
        async with web.http.get(f"{path}{query}") as answer:
            assert answer.content_type == "text/csv"
            return list(csv.DictReader((await answer.text()).splitlines()))

    def published(start=0):
        return [
            {"stream": guard(NASTY)}
            | {key: str(p[key] if p[key] is not None else "") for key in keys}
            | {f"p_{name}": str(share) for name, share in p["probabilities"].items()}
            for p in web.mqtt.messages(NASTY, "prediction")[start:]
        ]

    path, keys = (
        f"/api/streams/{quote(NASTY)}/predictions.csv",
        ("t", "label", "confidence", "reason"),
    )
    async with serve() as web:
        assert await web.status(path) == 404
        await web.send(NASTY, simulated(600))
        await web.mqtt.end(NASTY)
        first = published()
        assert len(first) > 1000
        assert await saved() == first
        assert list((await saved())[0])[:5] == ["stream", *keys]

        await web.send(NASTY, simulated(20, seed=1, start=700))
        await web.send(NASTY, simulated(10, seed=2))  # a new clock, and nobody said goodbye
        await until(lambda: web.hub.viewers[NASTY].stream.t < 700)
        await web.mqtt.end(NASTY)
        runs = await web.get("/api/runs")
        tables = [await saved(f"?run={run['run']}") for run in runs]
        assert [len(rows) for rows in tables] == [run["predictions"] for run in runs]
        assert tables[0] == first
        assert tables[1] == [row for row in published(len(first)) if float(row["t"]) >= 700]
        assert tables[2] == [row for row in published(len(first)) if float(row["t"]) < 700]
        assert await saved() == tables[2]
        assert await web.status(f"{path}?run=x") == 404
    assert not folder.exists()


def test_a_new_model_and_trials_add_columns():
    roster = Roster()
    roster.keep(prediction("s", 1, "a", "ab"), monotonic())
    roster.keep(prediction("s", 2, "=c", ["b", "=c"], trial="1", stimulus="@map"), monotonic())
    first, second = table(roster.live["s"])
    assert list(first)[5:] == ["p_a", "p_b", "p_=c", "trial", "stimulus"]
    assert list(first.values())[5:] == ["0.5", "0.5", "", "", ""]
    assert list(second.values())[2:] == ["'=c", "0.5", "", "", "0.5", "0.5", "1", "'@map"]


def test_gaze_that_comes_after_a_silence_is_the_same_run():
    roster, lost = Roster(), Prediction("s", 40, None, 0.5, {"a": 1.0}, "tracking_lost")
    for message in (prediction("s", 10), lost, prediction("s", 10.5), prediction("s", 5000)):
        roster.keep(message, monotonic())
    assert len(roster.runs) == 1


@given(st.lists(st.tuples(st.sampled_from("wxyz"), st.integers(0, 300), st.integers(1, 50))))
def test_limits_hold_and_only_the_oldest_is_dropped(bursts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "MAX_RUN", RUN_BYTES + 30_000)
        patch.setattr(limits, "MAX_ALL", 50_000)
        roster, sent = Roster(), dict.fromkeys("wxyz", 0)
        for t in range(20):
            roster.keep(prediction("modest", t), monotonic())
        for name, count, label_lasts in bursts:
            for t in range(sent[name], sent[name] + count):
                roster.keep(prediction(name, t, "ab"[t // label_lasts % 2]), monotonic())
                roster.keep(Fixation(name, t, t - 1, t, 0.5, 0.5, None, False), monotonic())
            sent[name] += count
        runs = roster.runs.values()
        assert roster.size == sum(run.size - RUN_BYTES for run in runs) <= limits.MAX_ALL
        assert max(run.size for run in runs) <= limits.MAX_RUN
    assert len(table(roster.live["modest"])) == 20
    for name in roster.live.keys() & sent.keys():
        run = roster.live[name]
        assert [float(row["t"]) for row in table(run)] == list(range(run.dropped, sent[name]))


@pytest.mark.parametrize("label_lasts", [1, 10, 10_000])
def test_the_size_that_is_counted_covers_the_memory(label_lasts):
    tracemalloc.start()
    roster = Roster()
    for t in range(3000):
        roster.keep(prediction("s", t, "ab"[t // label_lasts % 2]), monotonic())
        roster.keep(Fixation("s", t, t - 1, t, 0.5, 0.5, None, False), monotonic())
        state = ("attentive", "unknown")[t // label_lasts % 2]
        roster.keep(Attention("s", t, state, True, [], False, None, 2, 0), monotonic())
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert used < roster.live["s"].size < 1.5 * used


def test_a_flood_of_names_costs_nobody_their_results():
    roster = Roster()
    for name, count in [("real", 100), *((str(i), 1) for i in range(3 * limits.MAX_PAST))]:
        for t in range(count):
            roster.keep(prediction(name, t), monotonic())
        roster.leave(name, moved=False)
    assert len(roster.runs) <= limits.MAX_PAST
    assert len(table(roster.newest("real"))) == 100


async def test_past_runs_expire_but_a_lost_one_waits_to_be_seen(monkeypatch):
    monkeypatch.setattr(limits, "KEPT_FOR", 0.01)
    roster = Roster()
    for name in ("live", "ended", "lost"):
        roster.keep(prediction(name, 0), monotonic())
    roster.live["lost"].predicted_at -= 120
    for name in ("lost", "ended"):
        roster.leave(name, moved=False)
    expiry = asyncio.create_task(roster.expire())
    await until(lambda: not roster.newest("ended"))
    roster.dismiss(roster.newest("lost"))
    await until(lambda: not roster.newest("lost"))
    expiry.cancel()
    assert [run.name for run in roster.runs.values()] == ["live"]


def test_a_long_run_is_drawn_from_few_points_with_no_hole():
    start, roster = monotonic(), Roster()
    for i in range(20_000):
        x, now = 0.1 + (i < 100) / 2, start + i / 2
        roster.keep(prediction("s", i / 2), now)
        roster.keep(Fixation("s", i / 2, 0, 0.25, x, 0.5, None, False), now)
    drawn = views.history(roster.live["s"], "", start + 10_000)
    points = drawn["points"]
    assert len(points) <= 2 * views.POINTS
    assert points[0]["ago"] == 10_000
    assert sum(point["ago"] <= 120 for point in points) == 240
    assert all(a["ago"] - a["holds"] <= b["ago"] for a, b in pairwise(points))
    assert drawn["heat"]["seconds"] == [19_900 / 4, 100 / 4]
