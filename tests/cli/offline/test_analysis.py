import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from gazestream import GazestreamError
from gazestream.cli import app
from support.accessibility import violations
from support.gaze import STYLES, dataset, write_dataset
from support.letters import drawn
from support.web import CHROMIUM, NASTY, browser_page

LABELS = ["<script>alert(1)</script>", r"_$\frac$ & 眼"]


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    rng, file = np.random.default_rng(0), tmp_path_factory.mktemp("letters") / "study.csv"
    rows = [f"s{i},{LABELS[i % 3 == 0]},{drawn(rng, 30)}\n" for i in range(18)]
    file.write_text("subject,label,scanpath\n" + "".join(rows), encoding="utf-8")
    return file


@pytest.fixture(scope="module")
def gaze(tmp_path_factory):
    write_dataset(dataset(3, 20, STYLES), folder := tmp_path_factory.mktemp("gaze"))
    return folder


def test_a_test_set_without_gaze_is_not_replaced_by_a_training_set(gaze, tmp_path):
    lost = tmp_path / "lost.csv"
    rows = "".join(f"r,new,read,{i / 30},,\n" for i in range(90))
    lost.write_text("recording,subject,label,t,x,y\n" + rows, encoding="utf-8")
    write_dataset(dataset(2, 20, STYLES), second := tmp_path / "second")
    with pytest.raises(GazestreamError, match=r"lost\.csv: none of its recordings"):
        run("evaluate", gaze, second, "--test", lost, "--local-ids")


def test_compare_prints_the_fixed_fields(letters):
    found = json.loads(run("compare", letters, "--json", "--lengths", "2-3", "--seed", 3))
    assert found["groups"] == LABELS and [test["n"] for test in found["tests"]] == [2, 3]
    assert {"n", "hellinger", "p", "null_sd"} <= found["tests"][0].keys()
    assert {"ngram", "ratio", "low", "high"} <= found["odds_ratios"][0].keys()
    assert (found["settings"]["shuffles"], found["settings"]["seed"]) == (10_000, 3)
    assert f"{found['tests'][0]['hellinger']:.3f}" in run("compare", letters)


def test_compare_takes_gaze_in_pairs_or_by_name(gaze, tmp_path):
    found = json.loads(run("compare", gaze, "--json", "--grid", "5x5"))
    assert found["groups"] == list(STYLES) and len(found["pairs"]) == 3
    assert "5×5" in found["pairs"][0]["coding"] and "read / scan" in run("compare", gaze)
    file, two = tmp_path / "zones.toml", ["--groups", "scan", "read", "--json", "--grid", 2]
    first = run("compare", gaze, *two, "--grow", 1, "--find-zones", file, "--min-fixations", 12)
    assert first == run("compare", gaze, *two, "--grow", 1, "--config", file)
    assert json.loads(first)["groups"] == ["scan", "read"] and "grown by" in first


def test_similarity_prints_the_matrix_or_the_nearest(gaze, tmp_path):
    how = ["--method", "minhash", "--unit", "fixations", "--reverse", "--hashes", 64]
    header, *rows = csv.reader(
        io.StringIO(run("similarity", gaze, *how, "--confidence", tmp_path / "c"))
    )
    assert len(header) == len(rows) + 1 == 10
    best = max(range(2, 10), key=lambda column: float(rows[0][column]))
    c = float((tmp_path / "c").read_text().splitlines()[1].split(",")[best])
    top = next(csv.DictReader(io.StringIO(run("similarity", gaze, *how, "--nearest", "p0_read"))))
    assert (top["recording"], top["similarity"]) == (header[best], rows[0][best])
    assert float(top["confidence"]) == pytest.approx(c, abs=0.06) and 64 < c < 64 * 1.2
    listed = run("similarity", gaze, "--nearest", gaze / "p1_scan.csv", "--count", 1)
    assert listed.splitlines()[1:] == ["p1_scan,scan,p1,1.0000"]


def test_evaluate_takes_the_papers_methods(gaze):
    how = ["--method", "subsmatch", "--classifier", "tree", "--grid", 4, "--window", 10, "--json"]
    found = json.loads(run("evaluate", gaze, *how))
    assert found["held_out"] == "people" and np.sum(found["confusion"], axis=1).tolist() == [6] * 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("similarity --method cosine", "method is 'cosine'.*'levenshtein'"),
        ("similarity --hashes 100", "power of 2"),
        ("similarity --method jaccard --reading pair", "reading is for minhash"),
        ("similarity --words engine", "study.csv: s0 has no times"),
        ("similarity --nearest s100", "no scanpath is named 's100'; there is s10"),
        ("similarity --report nowhere/report.html", "folder does not exist"),
        ("compare --grid 3y3", "--grid is '3y3'"),
        ("compare --lengths 2,x", "lengths is 'x'"),
        ("compare --shuffles 0", "shuffles is 0"),
        ("compare --find-zones z.toml", "s0 has no positions"),
        ("evaluate --grid 3", "need --method"),
    ],
)
def test_bad_options_are_named(letters, arguments, message):
    with pytest.raises(GazestreamError, match=message):
        run(*arguments.split(), letters)


def test_a_result_never_replaces_the_data(letters):
    before = letters.read_bytes()
    for arguments in ("similarity --output", "similarity --report", "compare --report"):
        with pytest.raises(GazestreamError, match="is also read"):
            run(*arguments.split(), letters, letters)
    assert letters.read_bytes() == before


needs_browser = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@needs_browser
async def test_reports_stand_alone_in_a_browser(letters, gaze, tmp_path):
    reports = {
        "compare": (["compare", letters, "--figures", tmp_path / "svg"], 5, LABELS[1]),
        "similarity": (["similarity", letters], 3, LABELS[1]),
        "evaluate": (["evaluate", letters, "--method", "jaccard"], 3, LABELS[1]),
        "gaze": (["compare", gaze, "--groups", "read", "scan"], 6, "Density (1 is even)"),
    }
    async with browser_page(width=360) as page:
        events = []
        for kind in ("request", "dialog", "console"):
            page.on(kind, lambda event: events.append(getattr(event, "url", repr(event))))
        for name, (arguments, figures, label) in reports.items():
            run(*arguments, "--report", file := tmp_path / f"{name}.html")
            events.clear()
            await page.goto(file.as_uri())
            assert [e for e in events if not e.startswith("data:")] == [file.as_uri()]
            assert [await page.locator(tag).count() for tag in ("svg", "script")] == [figures, 0]
            assert label in await page.locator("svg text").all_text_contents()
            assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            assert await violations(page) == []
        assert "10,000 random permutations" in await page.inner_text("body")
        async with page.expect_download() as download:
            await page.get_by_text("Save as SVG").first.click()
        saved = [await (await download.value).path(), *(tmp_path / "svg").iterdir()]
        assert [ElementTree.parse(f).getroot().tag[-3:] for f in saved] == ["svg"] * 6


@needs_browser
async def test_a_similarity_report_names_each_recording_and_its_nearest(tmp_path):
    rng, names = np.random.default_rng(1), [NASTY, *(f"person {i}" for i in range(5))]
    labels = [f"Reading a long technical document, condition {letter}" for letter in "AB"]
    rows = [(name, labels[i % 2], drawn(rng, 30)) for i, name in enumerate(names)]
    with (study := tmp_path / "study.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("subject", "label", "scanpath"), *rows])
    run("similarity", study, "--report", report := tmp_path / "report.html")
    async with browser_page() as page:
        await page.goto(report.as_uri())
        assert sorted(await page.locator("svg title").all_text_contents()) == sorted(names)
        for figure in await page.locator("svg").all():
            texts = await figure.locator("text").all_text_contents()
            assert {text[-3:] for text in texts if text.startswith("Read")} == {"n A", "n B"}
        lines = await page.locator("table").last.locator("tbody tr").all()
        table = [await line.locator("td").all_text_contents() for line in lines]
    assert sorted(row[1] for row in table) == sorted(names)
    for _, name, _, _, *nearest in table:
        found = csv.DictReader(io.StringIO(run("similarity", study, "--nearest", name)))
        for cell, row in zip(nearest, list(found)[:3], strict=True):
            other, alike = cell.removesuffix(")").rsplit(" (", 1)
            assert other == row["recording"].lstrip("'")
            assert float(alike) == pytest.approx(float(row["similarity"]), abs=1e-3)
