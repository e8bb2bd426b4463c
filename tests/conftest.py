import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from portfolio.cli import run

# An index out of range in a kernel must fail a test, not corrupt memory. Set before numba loads.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
# A background job starts with Ctrl-C ignored, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)
# So does nohup with a closed terminal's signal.
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in an empty folder. Return its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return (
            status,
            out,
            "".join(line for line in err.splitlines(True) if "Compiling" not in line),
        )

    return call
