import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from support import EXAMPLES, write

import portfolio

SEARCH = ["progress", "runs", "arms"]
NASTY = [
    "<script>document.title='run'</script>",
    "=SUM(1)",
    "$x^$",
    "</svg><img src=x>",
    "東京\x07",
]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture
def nasty(tmp_path):
    rows = "".join(f"{name},{name},{i + 1},{name}\n" for i, name in enumerate(NASTY))
    file = write(tmp_path, "<b>.csv", f"job,machine,duration,<i>\n{rows}")
    portfolio.solve(file, 2, arms=["tabu"], out=tmp_path / "out")
    return portfolio.report(tmp_path / "out", figures="svg")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "figures"),
    [
        ("clusters1000.tsp", ["solution", *SEARCH]),
        ("minutes.csv", ["solution", *SEARCH]),
        ("deliveries.csv", ["solution", *SEARCH]),
        ("jobshop15x15.txt", ["solution", "load", *SEARCH]),
        ("project60.sm", ["solution", "load", "resources", *SEARCH]),
        ("setups15.txt", ["solution", "progress"]),  # proved before any run
    ],
)
def test_a_solve_has_a_page_and_the_same_figures_as_files(cli, tmp_path, file, figures):
    cli("solve", EXAMPLES / file, "--budget", 20, "--effort", 0.05, "--out", "a")
    assert cli("report", "a", "--figures", "png") == (0, "saved: a/report.html\n", "")
    page = (tmp_path / "a" / "report.html").read_text()
    assert page.count("<svg") == len(figures)
    assert not re.search(r'(src|href)="(?!#|data:)|<script', page)
    assert sorted(path.stem for path in tmp_path.glob("a/*.png")) == sorted(figures)


@pytest.mark.slow
def test_batches_and_comparisons_have_pages(cli, tmp_path):
    files = EXAMPLES / "minutes.csv", write(tmp_path, "bad.csv", "x,y\n1,\n")
    cli("batch", *files, "--out", "b", "--backend", "threading")
    cli(
        "compare",
        "trap",
        "--budget",
        30,
        "--repeats",
        3,
        "--no-plots",
        "--out",
        "c",
        "--backend",
        "threading",
    )
    for folder, words in ("b", ["y is missing", "The tour"]), ("c", ["round-robin", "Gumbel"]):
        page = portfolio.report(folder).read_text()
        assert all(word in page for word in words)
    assert portfolio.plot("c", ax=Figure().subplots()).get_xlabel() == "runs"


@pytest.mark.slow
def test_a_report_replaces_only_a_report(cli, tmp_path, nasty):
    mine = write(tmp_path, "mine.html", "<p>mine")
    assert cli("report", nasty.parent, "--out", mine)[0] == 2 and mine.read_text() == "<p>mine"
    assert cli("report", nasty.parent)[0] == 0
    assert "is not the folder of" in cli("report", "nowhere")[2]


def test_figures_are_drawn_on_the_users_axis():
    result = portfolio.solve(portfolio.points([[0, 0], [3, 4], [3, 0]]))
    line = portfolio.plot(result, ax=Figure().subplots()).lines[0]
    assert line.get_xydata().tolist() == [[0, 0], [3, 4], [3, 0], [0, 0]]
    with pytest.raises(portfolio.InputError, match="it has solution, progress"):
        portfolio.plot(result, "resources")


@pytest.mark.slow
def test_names_stay_text_in_a_figure(nasty):
    texts = list(ElementTree.parse(nasty.with_name("solution.svg")).getroot().itertext())
    assert {"=SUM(1)", "$x^$", "</svg><img src=x>"} <= set(texts)


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_a_browser_shows_the_page_and_runs_nothing(nasty, tmp_path):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", nasty.as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert "<title>&lt;b&gt;</title>" in page and page.count("<svg") == 5
    assert not re.search("<(script|img|b|i)[ >]", page) and "&lt;script&gt;" in page
