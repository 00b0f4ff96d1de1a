"""Edits behind the page: what is stored, for whom, and what only the config may say."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazestream.core.signal.zones import Zone
from gazestream.errors import GazestreamError
from gazestream.live.edits.drawing import Change, Drawing
from gazestream.live.edits.export import whole_config
from gazestream.live.edits.zones import Zones
from gazestream.live.hub import Hub
from gazestream.settings import load_settings
from support.teach import white_png

LAMP = '{name = "lamp", rect = [0, 0, 0.3, 0.3], dwell = 1, topic = "lamp/set", state_topic = "on"}'
DOOR = {"name": "door", "rect": [0.5, 0.5, 0.7, 0.7]}


@pytest.fixture
def config(tmp_path):
    (path := tmp_path / "own.toml").write_text(f"zones = [{LAMP}]")
    return path


@pytest.fixture
def start(engine, folder):
    """The zones of a service that has just started, and its hub."""

    def start(config):
        settings = load_settings(config, teach_folder=folder)
        hub = Hub(engine.changed("", rules=settings.rules), settings)
        return Zones(hub, ""), hub

    return start


def names(hub):
    return [zone.name for zone in hub.engine.rules.zones]


async def test_edits_are_for_one_config_and_hold_without_the_dashboard(serve, config):
    async with serve(config) as web:
        (lamp,) = (await web.panel("setup"))["zones"]
        moved = lamp | {"rect": [0.2, 0.2, 0.4, 0.4]}
        for key in ("topic", "state_topic"):
            swap = {"before": lamp, "after": moved | {key: "door/open"}}
            assert "config only" in await web.act("edit", zones=[swap])
        assert "screen's size" in await web.add_zones(DOOR | {"unit": "px"})
        assert await web.act("edit", zones=[{"before": lamp, "after": moved}]) is None
    async with serve(config, "off") as web:
        (zone,) = web.hub.engine.rules.zones
        assert (zone.rect[0], zone.topic, zone.state_topic) == (0.2, "lamp/set", "on")
    async with serve(None, "off") as web:
        assert not web.hub.engine.rules.zones


async def test_a_changed_config_wins_and_the_edits_are_offered_back(start, config):
    zones, _ = start(config)
    await zones.change(Change(zones=[{"after": DOOR}]))
    config.write_text(f"zones = [{LAMP.replace('lamp/set', 'other/set')}]")
    zones, hub = start(config)
    assert (names(hub), hub.engine.rules.command("lamp")[0]) == (["lamp", "door"], "other/set")

    config.write_text(f'zones = [{LAMP}, {{name = "fan"}}]')
    zones, hub = start(config)
    assert (names(hub), zones.offer) == (["lamp", "fan"], ["door"])
    seen = zones.revision
    await zones.change(Change(zones=[{"after": {"name": "bell"}}]))
    with pytest.raises(GazestreamError, match="changed meanwhile"):
        await zones.discard(seen)
    zones, hub = start(config)
    await zones.bring_back(zones.revision)
    assert (names(hub), zones.offer) == (["lamp", "fan", "bell", "door"], None)

    config.write_text(whole_config(hub.settings, hub.engine, {}))
    zones, hub = start(config)
    assert (len(names(hub)), zones.edited, zones.offer) == (4, [], None)


async def test_a_folder_that_cannot_be_written_is_named_and_edits_still_work(start, folder):
    folder.write_text("")
    zones, hub = start(None)
    await zones.change(Change(zones=[{"after": DOOR}]))
    await zones.store.put_picture("", None, white_png())
    assert (names(hub), str(folder) in zones.store.problem) == (["door"], True)
    folder.unlink()
    await zones.store.save()
    zones, hub = start(None)
    assert await zones.store.picture(zones.store.contents.pictures[""]) == white_png()
    assert names(hub) == ["door"]


async def test_a_damaged_file_is_named_and_kept_and_a_removed_picture_is_not(start):
    store = start(None)[0].store
    await store.put_picture("", None, white_png())
    with pytest.raises(GazestreamError, match="another page"):
        await store.put_picture("", None, b"")
    await store.put_picture("", store.contents.pictures[""], b"")
    (file,) = store.folder.iterdir()
    file.write_text("{")
    store = start(None)[0].store
    assert f"{file}: is damaged" in store.problem
    await store.save()
    assert "{" in [path.read_text() for path in store.folder.iterdir()]


def test_the_export_holds_no_secret(config, monkeypatch, tmp_path):
    monkeypatch.setenv("GAZESTREAM_TOKEN", "sesame")
    config.write_text(
        'broker = "mqtt://me:sesame@localhost:1"\ntoken = "sesame"\npassword = "sesame"\n'
        'token_file = "secret.txt"\nprefix = "x = [1,  2,]"\n'
    )
    settings = load_settings(config, fov="50x30")
    text = whole_config(settings, settings.engine(), {})
    assert "sesame" not in text
    assert "set GAZESTREAM_PASSWORD" in text
    assert tomllib.loads(text) == {
        "broker": "mqtt://localhost:1",
        "username": "me",
        "token_file": str(tmp_path / "secret.txt"),
        "prefix": "x = [1,  2,]",
        "fov": [50, 30],
        "zones": [],
        "gestures": [],
    }


@pytest.mark.parametrize("name", ["lab", "car", "home"])
def test_each_shipped_config_is_exported_whole(name, config):
    settings = load_settings(name)
    config.write_text(whole_config(settings, settings.engine(), {}), encoding="utf-8")
    assert load_settings(config).model_dump() == settings.model_dump()


DRAWINGS = st.dictionaries(st.sampled_from("abcde"), st.sampled_from([None, 1, 2])).map(
    lambda dwells: Drawing(zones=[Zone(name=name, dwell=dwell) for name, dwell in dwells.items()])
)


@given(DRAWINGS, DRAWINGS, DRAWINGS)
def test_edits_that_are_brought_back_change_only_what_they_touched(original, edited, other):
    assert not original.with_edits(original, edited).differences(edited)
    merged = other.with_edits(original, edited)
    assert set(merged.differences(other)) <= set(original.differences(edited))
    assert not set(merged.differences(edited)) & set(original.differences(edited))
