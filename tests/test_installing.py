import os
import subprocess
import sys

import pytest
from support import COMMAND, EXAMPLES, ROOT

import portfolio


def python(code, **options):
    return subprocess.check_output([sys.executable, "-B", "-c", code], text=True, **options).strip()


@pytest.mark.slow
def test_after_compile_no_solve_compiles(cli):
    assert cli("compile")[0] == 0
    files = [str(path) for path in EXAMPLES.iterdir() if path.stem not in ("README", "changeovers")]
    code = f"""
import portfolio
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    for file in {files!r}:
        portfolio.solve(file, 30, effort=0.05)
print(len(compiled.buffer))
"""
    assert python(code) == "0"


@pytest.mark.slow
def test_no_import_needs_unix():
    code = """
import importlib, os, pkgutil, signal, sys
import jinja2, joblib, matplotlib.figure, numba, psutil, scipy.stats, typer, portfolio
for name in "fcntl", "resource", "pwd", "grp", "termios", "pty":
    sys.modules[name] = None
del os.killpg, os.fork, os.sched_getaffinity, signal.SIGKILL, signal.SIGHUP, signal.SIGALRM
names = [each.name for each in pkgutil.walk_packages(portfolio.__path__, "portfolio.")]
print(len([importlib.import_module(name) for name in names if "__main__" not in name]))
"""
    assert int(python(code)) > 100


@pytest.mark.parametrize(
    ("typed", "offered"), [("portfolio so", "solve"), ("portfolio solve --time-l", "--time-limit")]
)
def test_the_shell_completes(typed, offered):
    asking = {"_PORTFOLIO_COMPLETE": "complete_bash", "COMP_WORDS": typed}
    asking["COMP_CWORD"] = str(typed.count(" "))
    assert subprocess.check_output(COMMAND, env=os.environ | asking, text=True).split() == [offered]


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in portfolio.__all__ if f"`{name}" not in reference] == []
    assert all(callable(getattr(portfolio, name)) for name in portfolio.__all__)
