"""A new problem is a folder and one line in the registry. The toy of the tests is such a folder."""

import json
import subprocess
import sys

import pytest
from support import ROOT, write

#: Runs each command in turn, in a process whose registry has one more line.
SCRIPT = """
import json, sys
sys.path.insert(0, sys.argv[1])
from portfolio.problems import registry
registry.PACKAGES.append("toy")
from portfolio.cli import run
for command in sys.argv[2:]:
    assert run(command.split()) == 0, command
"""


@pytest.mark.slow
def test_a_registered_folder_gets_its_options_tables_record_and_picture(tmp_path):
    write(tmp_path, "fees.csv", "Our prices\n\nToy;Charge;Colour\nBall;30;red\nKite;12;blue\n")
    commands = [
        "solve fees.csv --discount 2 --arms constant --budget 3 --out o",
        "resume o --budget 5",
        "check fees.csv o/toy.txt",
        "report o",
        "generate toy --size 2 --highest-fee 1 --out made.csv",
        "list arms",
    ]
    script = [sys.executable, "-c", SCRIPT, ROOT / "tests", *commands]
    done = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads((tmp_path / "o/result.json").read_text())
    assert (result["problem"], result["runs"], result["cost"]) == ("toy", 5, 1500 + 30 + 12 - 2)
    assert result["read"]["tables"][0]["unused_columns"] == ["Colour"]
    assert "cost: 1542" in done.stdout
    assert "until_halted" in done.stdout
    assert "What the toy costs" in (tmp_path / "o/report.html").read_text(encoding="utf-8")
    assert (tmp_path / "made.csv").read_text() == "toy,fee\n0,1\n1,1\n"
