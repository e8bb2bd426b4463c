import os
import subprocess
import sys
import time

import pytest

from portfolio.kernels.cache import prune, read_entry, write_entry

DAY = 24 * 3600
#: Prints a number that a kernel takes from another file, and whether it had to be compiled.
PROBE = """
from portfolio.kernels.jit import helper, kernel
from value import VALUE

@helper
def value():
    return VALUE

@kernel
def kernel_value():
    return value()

print(kernel_value(), bool(kernel_value.stats.cache_misses))
"""


def start_probe(folder, cache="cache", **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, **environment}
    command = [sys.executable, "-B", "-c", PROBE]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def output(process):
    return process.communicate()[0].strip()


def aged(path, days):
    when = time.time() - days * DAY
    os.utime(path, (when, when), follow_symlinks=False)
    return path


def stored(cache, number, days, suffix="kernel", folder="a" * 16):
    """Return a file of 100 bytes, named like ours, that was last used so many days ago."""
    path = cache / folder / f"{number:024x}.{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(100))
    return aged(path, days)


@pytest.mark.slow
def test_the_cache_is_reused_but_never_stale_and_never_needed(tmp_path):
    def probe(value, cache="cache"):
        (tmp_path / "value.py").write_text(f"VALUE = {value}\n")
        return output(start_probe(tmp_path, cache))

    assert [probe(1), probe(1), probe(2)] == ["1 True", "1 False", "2 True"]
    for file in tmp_path.glob("cache/*/*.kernel"):
        file.write_bytes(b"damaged")
    assert [probe(2), probe(2)] == ["2 True", "2 False"]
    assert probe(3, "value.py/no folder") == "3 True"


@pytest.mark.slow
def test_processes_that_start_together_compile_once(tmp_path):
    (tmp_path / "value.py").write_text("VALUE = 7\n")
    processes = [start_probe(tmp_path), start_probe(tmp_path)]
    assert sorted(map(output, processes)) == ["7 False", "7 True"]


def test_pruning_drops_the_entries_unused_for_longest(tmp_path):
    files = [stored(tmp_path, number, days) for number, days in enumerate([20, 40, 10, 30])]
    prune(tmp_path, max_bytes=400)
    assert all(file.exists() for file in files)
    prune(tmp_path, max_bytes=250)
    assert [file.exists() for file in files] == [True, False, True, False]


def test_pruning_spares_what_other_processes_may_be_using(tmp_path):
    suffixes = ["kernel", "lock", str(time.time_ns())]
    recent = [stored(tmp_path, 1, 6, suffix) for suffix in suffixes]
    for suffix in suffixes:
        stored(tmp_path, 2, 8, suffix, folder="b" * 16)
    prune(tmp_path, max_bytes=0)
    assert set(tmp_path.rglob("*")) == {*recent, recent[0].parent}


def test_pruning_deletes_nothing_that_is_not_ours(tmp_path):
    cache = tmp_path / "cache"
    stored(cache, 1, 99, "nbi")
    stored(cache, 2, 99, folder="another program")
    stored(cache, 3, 99, folder=".")
    (cache / ("c" * 16)).mkdir()
    elsewhere = stored(tmp_path, 4, 99)
    (cache / ("d" * 16)).symlink_to(elsewhere.parent)
    link = cache / ("a" * 16) / elsewhere.name
    link.symlink_to(elsewhere)
    aged(link, 99)
    before = set(tmp_path.rglob("*"))
    prune(cache, max_bytes=0)
    assert set(tmp_path.rglob("*")) == before


def test_saving_prunes_and_reading_counts_as_use(tmp_path):
    old_lock = stored(tmp_path, 1, 99, "lock")
    entry = old_lock.with_suffix(".kernel")
    write_entry(entry, b"code")
    assert not old_lock.exists()

    assert read_entry(aged(entry, 99)) == b"code"
    prune(tmp_path, max_bytes=0)
    assert entry.exists()
