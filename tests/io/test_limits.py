"""Input past a stated limit is refused in one line, in a process that has little memory."""

import gzip
import resource
import subprocess
import zipfile

import pytest
from support import COMMAND, matrix_file, write

CAP = 700 * 2**20


def bomb(path):
    path.write_bytes(gzip.compress(b"1 " * 2**24) * 100)


def workbook_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**28 + 1))


def sparse(path):
    with path.open("wb") as file:
        file.truncate(2**33)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gz", bomb, "more than 1 GiB"),
        ("a.tsp", sparse, "more than 1 GiB"),
        ("a.xlsx", workbook_bomb, "more than 256 MiB"),
        ("a.tsp", matrix_file(10**6, [1]), "10000"),
        ("a.txt", "99999999 5\n0 1\n", "from 1 to 1000000"),
        ("a.rcp", "99999999 4\n1 1 1 1\n", "from 1 to 20000"),
        ("a.sch", "99999999 4 0 0\n", "from 0 to 19998"),
        ("a.txt", "Problem Size: 99999999\n", "from 1 to 10000"),
        ("a.csv", "job,duration,due\n" + "a,1,1\n" * 10**6, "limit of 10000"),
        ("a.csv", "task,duration,predecessors\n" + "a,1,\n" * 10**6, "limit of 2000"),
        ("a.csv", ("0," * 20_000 + "0\n") * 3, "limit of 10000"),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)[:24]),
)
def test_too_much_is_refused(tmp_path, name, content, message):
    if callable(content):
        content(tmp_path / name)
    else:
        write(tmp_path, name, content)
    done = subprocess.run(
        [*COMMAND, "solve", name],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and message in done.stderr
