"""The config, the environment, and the commands that print them."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from gazestream import GazestreamError, shipped
from gazestream.cli import main
from gazestream.settings import Settings, load_settings
from support.gaze import simulated, write
from support.parts import COMMAND, gazestream

SECRET = "hunter2-Ω"


@pytest.fixture
def run(monkeypatch, capsys):
    """What a command prints, and its error."""

    def run(*arguments, **environment):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "argv", ["gazestream", *map(str, arguments)])
            for key, value in environment.items():
                patch.setenv(f"GAZESTREAM_{key}", value)
            main()
        return "".join(capsys.readouterr()) + (ended.value.code or "")

    return run


def test_options_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    (path := tmp_path / "c.toml").write_text('prefix = "f"\nfov = "1x1"\npassword = "old"\n')
    (tmp_path / "new").write_text("new\n")
    monkeypatch.setenv("GAZESTREAM_PREFIX", "e")
    monkeypatch.setenv("GAZESTREAM_FOV", "2x2")
    monkeypatch.setenv("GAZESTREAM_PASSWORD_FILE", str(tmp_path / "new"))
    monkeypatch.setenv("GAZESTREAM_PORT", "tcp://as Kubernetes sets it")
    found = load_settings(path, fov="3x3")
    assert (found.prefix, found.fov, found.credentials()[1]) == ("e", (3, 3), "new")


@pytest.mark.parametrize("name", ["lab", "car", "home", "mine"])
def test_what_config_prints_loads_to_the_same(name, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text(SECRET, encoding="utf-8")
    (tmp_path / "mine").write_text(
        'web = "off"\nbroker = "mqtts://[::1]"\npassword_file = "secret"\nfov = "40x30"\n'
        '[[profiles]]\nname = "p"\nx = ["l", "r"]\ny = ["a", "b"]\nlost = [0]\n'
    )
    (tmp_path / "elsewhere").mkdir()
    (again := tmp_path / "elsewhere" / "again.toml").write_text(run("config", "--config", name))
    assert load_settings(again).model_dump() == load_settings(name).model_dump()


@pytest.mark.parametrize(
    ("environment", "said"),
    [
        ({"PASSWORD": SECRET, "TOKEN": SECRET}, "# The token is set"),
        ({"BROKER": f"mqtt://me:{SECRET}@127.0.0.1"}, 'username = "me"'),
        ({"BROKER": f"mqtt://me:{SECRET}@127.0.0.1:port"}, "GAZESTREAM_BROKER: expected"),
        ({"BROKER": f"mqtt://me:{SECRET}"}, "GAZESTREAM_BROKER: expected"),
        ({"BROKER": f"mqtt://me:12#{SECRET}@127.0.0.1"}, "better set as GAZESTREAM_PASSWORD"),
        ({"PASWORD": SECRET}, "did you mean GAZESTREAM_PASSWORD?"),
        ({"PASSWORD": SECRET, "MAX_STREAMS": "0"}, "GAZESTREAM_MAX_STREAMS: "),
        ({"PASSWORD": SECRET, "ZONES": "["}, "must be JSON"),
        ({"PASSWORD_FILE": "missing"}, "missing: No such file"),
        ({"MODEL": "missing"}, "missing: no such file"),
        ({"BROKER": "mqtt://127.0.0.1", "CA_FILE": "ca.pem"}, "use mqtts://"),
    ],
)
def test_config_checks_all_and_shows_no_secret(environment, said, run):
    printed = run("config", **environment)
    assert said in printed
    assert "hunter2" not in printed
    assert "***" not in printed, "it would be taken for the secret when loaded again"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"password = hunter2", "Invalid value (at line 1"),
        (b'pasword = "hunter2"', "pasword: unknown key"),
        (b'password = ["hunter2"]', "password: Input should be a valid string"),
        (b"a = " + b"[" * 100_000, "is nested too deeply"),
        (b"max_streams = " + b"9" * 5000, "Exceeds the limit"),
        (b"#" * (1 << 20) + b"\n", "is larger than the limit of 1 MiB"),
        ("log = 'json'".encode("utf-16"), "is not UTF-8 text"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_bad_file_is_named_once(content, cause, run, tmp_path):
    (path := tmp_path / "c.toml").write_bytes(content)
    printed = run("config", "--config", path)
    assert printed.startswith(f"error: {path}: {cause}")
    assert "hunter2" not in printed


ODD = [
    0,
    -1,
    1e308,
    1e-320,
    float("nan"),
    float("inf"),
    2**63,
    True,
    "",
    " ",
    "\0",
    "~x",
    "é" * 300,
]
ODD += ["a..b:1", "[:1", "1x", "1e999x1", "off", "mqtt://", "#", [], {}, [[]], [{}], [1e308] * 4]
CAR, HOME = (
    tomllib.loads(shipped.find(name, "config", ".toml").read_text("utf-8"))
    for name in ("car", "home")
)


@settings(max_examples=200)
@given(st.data())
def test_any_value_anywhere_is_refused_or_works(tmp_path_factory, data):
    def changed(value):
        if not value or not isinstance(value, dict | list) or data.draw(st.integers(0, 9)) == 0:
            return data.draw(st.sampled_from(ODD))
        key = data.draw(st.sampled_from(list(value if type(value) is dict else range(len(value)))))
        copy = value.copy()
        copy[key] = changed(value[key])
        return copy

    table = data.draw(st.sampled_from([CAR, HOME]))
    key = data.draw(st.sampled_from(list(table)) | st.sampled_from(list(Settings.model_fields)))
    path = tmp_path_factory.getbasetemp() / "fuzzed.toml"
    path.write_text(tomli_w.dumps(table | {key: changed(table.get(key))}), encoding="utf-8")
    try:
        found = load_settings(path)
        found.credentials()
        assert found.engine().stream().push(simulated(2, rate=30))
    except GazestreamError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("key", ["save", "ca_file"])
def test_a_path_is_relative_to_the_config(key, tmp_path):
    (tmp_path / "my.toml").write_text(f'{key} = "here"')
    assert getattr(load_settings(tmp_path / "my.toml"), key) == tmp_path / "here"


def test_config_prints_utf_8_in_any_locale():
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "GAZESTREAM_PREFIX": "zoë"}
    assert 'prefix = "zoë"' in gazestream("config", "--config", "LAB", env=environment).stdout


def test_the_schemas_name_what_is_sent(run):
    found = json.loads(run("schemas"))
    assert {"gaze", "info", "prediction", "fixation", "attention", "event", "error"} <= set(found)
    assert found["event"] == json.loads(run("schemas", "event"))
    assert found["event"]["required"] == ["stream", "t", "event", "name", "type"]
    assert "words" in set(found["prediction"]["properties"]) - set(found["prediction"]["required"])
    assert "use gaze, info" in run("schemas", "events")


@pytest.mark.parametrize("command", ["predict", "fixations", "config"])
def test_a_reader_that_leaves_causes_no_noise(command, tmp_path):
    arguments = [write(simulated(3), tmp_path / "r.csv")] * (command != "config")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, command, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""
