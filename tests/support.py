"""What several test files share."""

import csv
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import strategies as st

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "instances"
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "portfolio"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public instances are absent")


def shared_rows(table):
    if not SHARED.is_dir():
        return []
    with (SHARED / table).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def best_known(folder):
    """Return each public instance's file and best known cost, by name."""
    return {
        row["name"]: (SHARED / "instances" / folder / row["file"], int(row["upper"] or -1))
        for row in shared_rows(f"instances/{folder}/best-known.csv")
    }


def write(folder, name, text):
    path = folder / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def points_file(points, metric="EUC_2D", extra=""):
    rows = "".join(f"{i} {' '.join(map(str, point))}\n" for i, point in enumerate(points, 1))
    return (
        f"NAME : t\nTYPE : TSP\nDIMENSION : {len(points)}\nEDGE_WEIGHT_TYPE : {metric}\n"
        f"NODE_COORD_SECTION\n{rows}{extra}EOF\n"
    )


def matrix_file(size, weights, layout="FULL_MATRIX", kind="TSP", extra=""):
    return (
        f"NAME : t\nTYPE : {kind}\nDIMENSION : {size}\nEDGE_WEIGHT_TYPE : EXPLICIT\n"
        f"EDGE_WEIGHT_FORMAT : {layout}\nEDGE_WEIGHT_SECTION\n{' '.join(map(str, weights))}\n"
        f"{extra}EOF\n"
    )


_JUNK = [b"", b"\n", b" ", b"-1", b"0", b"1e999", b"nan", b"inf", b"x", b",", b".5", b"\xff", b"\0"]
_JUNK += [b"99999999999999999999", b"999999999", b"EOF", b"#", b"-", b";", b"1_0", b"\x0c", b"7"]


@st.composite
def damaged(draw, samples):
    """One of the samples, with a few stretches cut out or replaced."""
    data = draw(st.sampled_from(samples)).encode()
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 1, 2, 5, 20, 1000]))
        data = data[:start] + draw(st.sampled_from(_JUNK)) + data[end:]
    return data


def outcome(result):
    """Return all of a result that must not depend on where or how often it was stopped."""
    values = result if isinstance(result, dict) else result.to_json()
    return {
        key: values[key] for key in ("cost", "solution", "arms", "runs", "stopped_by", "status")
    }


def launch(*arguments, cwd, **options):
    """Start the command in a process group of its own."""
    command = [*COMMAND, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=cwd, start_new_session=True, **pipes, **options)


def complaints(stderr):
    """Return the lines of stderr, but for the notice that a slow machine's solves give."""
    return [line for line in stderr.splitlines() if not line.startswith("At this pace")]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def group_of(process):
    """Return the living processes in a launched command's group."""
    members = []
    for each in psutil.process_iter():
        with suppress(psutil.Error, ProcessLookupError):
            if os.getpgid(each.pid) == process.pid and each.status() != psutil.STATUS_ZOMBIE:
                members.append(each)
    return members


def has_saved(record):
    """Tell, without taking its lock, whether a record holds runs."""
    return record.exists() and b'"told"' in record.read_bytes()


def workbook(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(path)
    return path
