"""The manual names only what is there: pages, headings, files, options and config keys."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from gazestream.cli import app
from gazestream.core.rules.plan import Rules
from gazestream.settings import Settings, load_settings

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")])
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def read(page):
    return page.read_text(encoding="utf-8")


def anchors(page):
    prose = re.sub(r"```.*?```", "", read(page), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@every_page
def test_commands_take_the_options_that_are_shown(page):
    for line in re.findall(r"(?:^|`|run |\$ )gazestream ([a-z][^`\n]*)", read(page), re.MULTILINE):
        command, words = get_command(app), shlex.split(line.removesuffix("\\"), comments=True)
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts + option.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= known, line


@every_page
def test_examples_of_configs_load(page, tmp_path):
    for example in re.findall(r"```toml\n(.*?)```", read(page), re.DOTALL):
        keys = tomllib.loads(example)
        if "drives" in keys:  # a script, not a config
            continue
        # A gesture's zones are left to the rest of the reader's config.
        for name in {zone for g in keys.get("gestures", ()) for zone in g.get("zones", ())}:
            example += f"[[zones]]\nname = '{name}'\n"
        (tmp_path / "example.toml").write_text(example, encoding="utf-8")
        load_settings(tmp_path / "example.toml")


def test_the_lab_config_names_every_key():
    keys = {*Settings.model_fields, *Rules.model_fields} - {"rules", "config", "password", "token"}
    assert keys - set(re.findall(r"\w+", read(ROOT / "config/lab.toml"))) == set()


def test_the_readme_leads_to_every_page():
    listed = re.findall(r"\(docs/([\w-]+\.md)", read(ROOT / "README.md"))
    assert set(listed) == {page.name for page in ROOT.glob("docs/*.md")}
