"""A mistake in a config stops the service at its start, with the file, the key and the cause."""

import sys

import pytest

from gazestream.cli import main

LAMP = '[[zones]]\nname = "lamp"\nrect = [0.1, 0.1, 0.3, 0.3]\n'


@pytest.mark.parametrize("command", ["serve", "demo"])
@pytest.mark.parametrize(
    ("text", "key", "cause"),
    [
        ("home_asistant = true", "home_asistant", "unknown key"),
        (LAMP + "dwel = 1", "zones[1].dwel", "unknown key"),
        ("[attention]\nlong_glanse = 1", "attention.long_glanse", "unknown key"),
        (LAMP.replace("0.1, 0.1", "0.5, 0.1"), "zones[1].rect", "inverted"),
        (LAMP * 2, "zones", "duplicate zone 'lamp'"),
        (
            LAMP + '[[gestures]]\nname = "on"\nzones = ["lamp", "ok"]',
            "gestures",
            "missing zone 'ok'",
        ),
        ('vss_topic = "vehicle/#"', "vss_topic", "wildcard"),
    ],
)
def test_it_is_refused(command, text, key, cause, tmp_path, monkeypatch):
    (path := tmp_path / "mine.toml").write_text(text)
    options = ["--config", str(path), "--web", "off", "--listen", "127.0.0.1:0"]
    monkeypatch.setattr(sys, "argv", ["gazestream", command, *options])
    with pytest.raises(SystemExit) as ended:
        main()
    assert ended.value.code.startswith(f"error: {path}: {key}: ")
    assert cause in ended.value.code
