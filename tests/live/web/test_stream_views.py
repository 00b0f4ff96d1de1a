"""The overview and one stream's view in Chromium. The service holds the truth, not the page."""

import csv
import re

import numpy as np
from playwright.async_api import expect

from gazestream import Samples
from gazestream.live import hub
from gazestream.live.web import outbox
from gazestream.live.web.history import roster
from support.accessibility import violations_in_every_guise
from support.gaze import simulated
from support.parts import until
from support.scripted import joined
from support.web import NASTY, downloaded

BACKGROUND = "element => getComputedStyle(element).backgroundColor"
AMBER, RED = "rgb(255, 194, 51)", "rgb(179, 38, 26)"
TIMELINE = """async () => {
  const { state } = await import("./static/shared/store.js");
  return state.streams.get(state.watched)?.history?.points.length;
}"""


def steady(seconds, x=0.5, y=0.5, start=0.0, **columns):
    t = start + np.arange(0, seconds, 1 / 30)
    filled = {key: np.full(len(t), value) for key, value in columns.items()}
    return Samples(t, np.full(len(t), x), np.full(len(t), y), **filled)


def card(page, name):
    return page.locator(".card", has=page.get_by_role("link", name=name, exact=True))


async def saved(page, link):
    return list(csv.DictReader((await downloaded(page, link)).splitlines()))


async def test_results_outlast_the_page_and_the_stream(serve, page, tmp_path, monkeypatch):
    def said(kind):
        return web.mqtt.messages("booth", kind)

    (config := tmp_path / "lamp.toml").write_text(
        '[[zones]]\nname = "lamp"\nrect = [0, 0, 0.02, 0.02]\ndwell = 0.3\n'
    )
    async with serve(config) as web:
        await web.send("booth", simulated(300))
        await web.send("booth", steady(1, 0.01, 0.01, start=300))
        await page.goto(f"{web.url}/#/stream/booth")  # it has heard none of that
        await expect(page.locator(".dwell")).to_contain_text("Last command lamp")
        fixations = f"all {len(said('fixation')):,} fixations of the whole run"
        await expect(page.locator(".caption")).to_contain_text(fixations)
        assert await page.evaluate(TIMELINE) > 0

        with monkeypatch.context() as patch:  # the page is cut off, and cannot come back
            patch.setattr(outbox, "MAX_WAITING", 0)
            await expect(page.locator("#link")).to_have_text("Not live")
            await web.send("booth", simulated(300, start=301))
            await web.mqtt.end("booth")
        await expect(page.locator(".verdict")).to_contain_text("Ended")
        times = [p["t"] for p in said("prediction")]
        await expect(page.locator(".crumbs")).to_contain_text(f"{len(times):,} predictions")
        await expect(page.locator(".caption")).to_contain_text(f"all {len(said('fixation')):,}")

        monkeypatch.setattr(roster, "MAX_RUN", 50_000)
        await web.send("booth", simulated(400, start=700))  # the next participant
        await expect(page.locator(".others a")).to_have_count(1)
        await page.reload()
        await expect(page.locator(".caption")).to_contain_text("older ones are no longer held")
        await expect(page.locator(".dwell")).to_contain_text("No command yet")
        assert await violations_in_every_guise(page) == []

        await page.get_by_role("navigation").get_by_text("Streams").click()
        await expect(card(page, "booth")).to_have_count(2)
        await page.locator(".past").get_by_role("link", name="booth").click()
        rows = await saved(page, page.get_by_text("Download CSV"))
        assert [float(row["t"]) for row in rows] == times


async def test_trouble_is_loud_and_a_dead_tracker_stays(serve, page, monkeypatch):
    monkeypatch.setattr(hub, "IDLE", 1.5)
    monkeypatch.setattr(roster, "LOST_AFTER", 0)
    async with serve(token="open sesame") as web:
        await web.send("dead", simulated(5))
        await page.goto(f"{web.url}/?token=wrong")
        await expect(page.get_by_text("That is not the token")).to_be_visible()
        assert "wrong" not in page.url
        assert await violations_in_every_guise(page) == []
        await until(lambda: not web.hub.viewers)
        monkeypatch.undo()

        async with (
            web.playing("fine"),
            web.playing("blind", samples=steady(200, np.nan, np.nan)),
            web.playing("late", speed=0.3),
        ):
            await page.goto(f"{web.url}/?token=open sesame")
            await expect(card(page, "dead")).to_contain_text("Signal lost")
            await expect(card(page, "blind")).to_contain_text("Tracking lost")
            await expect(card(page, "late")).to_contain_text(re.compile(r"\d s late"))
            for name in ("dead", "blind", "fine"):
                assert (await card(page, name).evaluate(BACKGROUND) == AMBER) == (name != "fine")
            assert await violations_in_every_guise(page) == []
            await card(page, "dead").get_by_role("button", name="Dismiss").click()
            await expect(card(page, "dead")).to_have_count(0)
            await page.reload()
            await page.get_by_text("1 dismissed").click()
            assert await saved(page, page.locator(".past li").get_by_text("CSV"))

        await page.get_by_role("button", name="Sign out").click()
        await expect(page.get_by_label("Token")).to_be_visible()
        assert (await page.request.get(f"{web.url}/api/streams")).status == 401


async def test_a_driver_has_one_verdict_and_alerts_stay_loud(serve, page):
    def drive(away):
        """The road, then the centre stack for so long, and then the camera sees nothing."""
        parts = (
            steady(3, 0.5, 0.4),
            steady(away, 0.75, 0.8, 3),
            steady(200, np.nan, np.nan, 3 + away),
        )
        return joined(parts)

    async with serve("car") as web:
        await page.goto(web.url)
        async with (
            web.playing("alert", speed=3, samples=steady(200, 0.5, 0.4)),
            web.playing(NASTY, speed=3, samples=drive(7)),
        ):
            await web.send("glance", drive(3.5)[: 30 * 6 + 15])
            await expect(card(page, "alert").locator("strong")).to_have_text("Attentive")
            assert "istracted" not in await card(page, "alert").inner_text()
            await expect(card(page, "glance")).to_contain_text(re.compile("No signal.*long glance"))
            assert await card(page, "glance").evaluate(BACKGROUND) == RED
            await expect(card(page, NASTY)).to_contain_text("UnresponsiveTracking lost")
            await expect(page).to_have_title(re.compile("^▲ Unresponsive"))
            assert await violations_in_every_guise(page) == []
            await page.get_by_role("navigation").get_by_text("Connect").click()
            assert await violations_in_every_guise(page) == []
            await page.locator("#alarm").get_by_text(NASTY).click()
            await expect(page.locator(".verdict strong")).to_have_text("Unresponsive")


async def test_trials_with_their_pictures_and_measures(serve, page, tmp_path):
    async def trial(start, name, stimulus, x):
        await web.mqtt.send("a", {"t": start, "trial": name, "stimulus": stimulus}, "gaze/marker")
        await web.send("a", joined([steady(2, x, 0.5, start), steady(2, 0.5, 0.9, start + 2)]))

    (config := tmp_path / "study.toml").write_text(
        'screen = [1000, 500]\n[[zones]]\nname = "legend"\nstimulus = "map.png"\n'
        'circle = [200, 250, 100]\nunit = "px"\n'
        '[[zones]]\nname = "nose"\nstimulus = "face.png"\nrect = [0.7, 0.4, 0.9, 0.6]\n'
    )
    async with serve(config) as web:
        await page.goto(f"{web.url}/#/stream/a")
        await trial(0, NASTY, "map.png", 0.2)
        await expect(page.locator(".trial-now")).to_have_text(f"Trial {NASTY} · map.png")
        await page.locator(".brand").screenshot(path=tmp_path / "map.png")
        await page.set_input_files("[type=file]", tmp_path / "map.png")
        await expect(page.get_by_role("button", name="Remove picture")).to_be_visible()

        await trial(4, "2", "face.png", 0.8)
        await expect(page.locator(".trial-now")).to_have_text("Trial 2 · face.png")
        await expect(page.get_by_role("button", name="Add picture")).to_be_visible()
        (done,) = await until(lambda: web.mqtt.messages("a", "trial"))
        dwell = done["zones"]["legend"]["dwell_s"]
        await expect(page.locator(".trials tbody")).to_contain_text(f"legend1{dwell:.2f}")
        await page.get_by_role("button", name="map.png").click()
        await expect(page.get_by_role("button", name="Remove picture")).to_be_visible()
        await expect(page.locator(".caption")).to_contain_text("of map.png: all 2 fixations")
        assert await violations_in_every_guise(page) == []

        await web.mqtt.end("a")
        await page.reload()
        rows = await saved(page, page.get_by_text("Download trials"))
        assert [(r["trial"], r["zone"]) for r in rows] == [(f"'{NASTY}", "legend"), ("2", "nose")]
        assert float(rows[0]["dwell_s"]) == dwell
        await expect(page.locator(".caption")).to_contain_text("of face.png")


async def test_an_alert_that_the_page_has_no_words_for_is_still_named(serve, page):
    async with serve() as web:
        await page.goto(web.url)
        names = await page.evaluate("""async () => {
          const { alertNames } = await import("./static/shared/words.js");
          return alertNames({ alerts: ["mirror_stare", "attend", "sleep"] });
        }""")
    assert names == ["asleep", "AttenD", "mirror stare"]
