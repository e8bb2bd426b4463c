"""Random instances of many shapes, most of them unlike the sets that the searches were tuned on."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import portfolio
from benchmarks.harness import scratch_folder
from portfolio.problems.registry import generators

#: Each shape comes tiny, at its usual size, and ten times as large.
SCALES = (0.2, 1, 10)
#: The peers need short legs: fast-tsp keeps them in 16 bits, and LKH multiplies them within 32.
_SIDE = 40_000
_NO_ROAD = 999_999
#: A backlog's jobs are due within this share of the time that its work takes.
_DUE_WITHIN = 0.8


@dataclass(frozen=True)
class Shape:
    """A way to make instances of a problem."""

    problem: str
    name: str
    usual_size: int  #: in stops, jobs or activities
    make: Callable  #: takes the size and a random generator, and returns a file or several by name
    suffix: str = ".txt"
    objective: str | None = None  #: unless it is the file's own


@dataclass(frozen=True)
class Case:
    """One instance of a shape."""

    shape: Shape
    size: int
    path: Path

    def __str__(self) -> str:
        return f"{self.shape.name} {self.size}"

    def read(self):
        """Return the problem, with the shape's objective."""
        return portfolio.read(self.path, objective=self.shape.objective)


def cases(problem: str, scales=SCALES) -> Iterator[Case]:
    """Yield the instances of a problem, which are the same every time."""
    for shape in SHAPES:
        if shape.problem != problem:
            continue
        for scale in scales:
            size = round(shape.usual_size * scale)
            rng = np.random.default_rng([zlib.crc32(shape.name.encode()), size])
            yield Case(shape, size, _saved(shape.make(size, rng), shape.suffix))


def _saved(made, suffix: str) -> Path:
    folder = scratch_folder()
    is_one_file = isinstance(made, str)
    files = {f"case{suffix}": made} if is_one_file else made
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder / f"case{suffix}" if is_one_file else folder


def _generated(kind: str, **options) -> Callable:
    return partial(generators()[kind], **options)


def _lines(rows) -> str:
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def _even_times(rng, shape):
    return rng.integers(1, 100, shape)


def _skewed_times(rng, shape):
    """Most are short, and a few a hundred times as long."""
    return np.ceil(rng.lognormal(2.5, 1.4, shape)).astype(int)


def _points_file(points) -> str:
    header = f"TYPE : TSP\nDIMENSION : {len(points)}\nEDGE_WEIGHT_TYPE : EUC_2D\n"
    rows = _lines([city, *xy] for city, xy in enumerate(points.astype(int).tolist(), 1))
    return f"{header}NODE_COORD_SECTION\n{rows}EOF\n"


def _grid(size, rng):
    """Cities on a lattice, where many tours tie."""
    width = int(np.sqrt(1.2 * size)) + 1
    cells = rng.choice(width * width, size, replace=False)
    return _points_file(100 * np.column_stack(np.divmod(cells, width)))


def _villages(size, rng):
    """Tight groups of very different sizes, far apart."""
    shares = rng.pareto(1, max(3, size // 25))
    centres = rng.choice(rng.uniform(0, _SIDE, (len(shares), 2)), size, p=shares / shares.sum())
    return _points_file(centres + rng.normal(0, _SIDE / 300, (size, 2)))


def _matrix_file(legs) -> str:
    header = f"TYPE : ATSP\nDIMENSION : {len(legs)}\nEDGE_WEIGHT_TYPE : EXPLICIT\n"
    layout = "EDGE_WEIGHT_FORMAT : FULL_MATRIX\nEDGE_WEIGHT_SECTION\n"
    return f"{header}{layout}{_lines(legs.astype(int).tolist())}EOF\n"


def _unrelated_legs(size, rng):
    return _matrix_file(rng.integers(1, 1000, (size, size)))


def _few_roads(size, rng, one_way: bool):
    """A hidden round trip, and two more roads from each stop."""
    legs = np.full((size, size), _NO_ROAD)
    order = rng.permutation(size)
    for ends in np.roll(order, 1), rng.permutation(size), rng.permutation(size):
        legs[order, ends] = rng.integers(1, 1000, size)
    return _matrix_file(legs if one_way else np.minimum(legs, legs.T))


def _job_shop(size, rng, machines, route=None, times=_even_times, bottleneck=1):
    """A shop whose jobs take random routes, and whose first machine may be slower."""
    routes = np.array([(route or _any_order)(machines, rng) for _ in range(size)])
    durations = times(rng, routes.shape) * np.where(routes == 0, bottleneck, 1)
    jobs = np.stack((routes, durations), axis=2).reshape(size, -1)
    return _lines([[size, machines], *jobs.tolist()])


def _any_order(machines, rng):
    return rng.permutation(machines)


def _two_halves(machines, rng):
    half = machines // 2
    return np.concatenate((rng.permutation(half), half + rng.permutation(machines - half)))


def _one_order(machines, rng):
    return np.arange(machines)


def _three_laps(machines, rng):
    return np.concatenate([rng.permutation(machines) for _ in range(3)])


def _work_centres(size, rng, widths, route, spread=0.0):
    """A flexible shop with so many machines in each work centre, whose speeds differ by spread."""
    firsts = np.cumsum([1, *widths])
    rows = []
    for _ in range(size):
        centres = route(len(widths), rng).tolist()
        row = [len(centres)]
        for centre in centres:
            width = widths[centre]
            time = width * _even_times(rng, 1) * (1 + spread * rng.random(width))
            machines = np.arange(firsts[centre], firsts[centre + 1])
            row += [width, *np.column_stack((machines, time)).astype(int).ravel().tolist()]
        rows.append(row)
    return _lines([[size, sum(widths), round(float(np.mean(widths)), 2)], *rows])


def _flow_shop(size, rng, machines, times):
    rows = _lines(times(rng, (machines, size)).tolist())
    return f"number of jobs, number of machines :\n{size} {machines}\nprocessing times :\n{rows}"


def _times_by_job(rng, shape):
    """A job that is long on one machine is long on all."""
    return rng.integers(10, 90, shape[1]) + rng.integers(0, 20, shape)


def _project(size, rng, links, capacity, times=_even_times):
    """A project in Patterson's layout, with so many links from each activity to any later one."""
    last = size + 2
    rows = [[last, 3], [capacity] * 3, [0, 0, 0, 0, size, *range(2, last)]]
    for activity in range(2, last):
        following = sorted({last, *rng.integers(activity + 1, last + 1, links).tolist()})
        rows.append([*times(rng, 1), *rng.integers(0, 11, 3), len(following), *following])
    return _lines([*rows, [0, 0, 0, 0, 0]])


def _backlog(size, rng, widths, route):
    """An order book with more work than time, for work centres with so many like machines."""
    routes = [route(len(widths), rng).tolist() for _ in range(size)]
    times = _even_times(rng, (size, len(widths)))
    lengths = times.sum(axis=1)
    busy_for = times.sum() / sum(widths)
    dates = (lengths + rng.uniform(0, _DUE_WITHIN * busy_for, size)).astype(int)
    weights = rng.integers(1, 11, size)
    rows = ["job,operation,machine,duration,due,weight"]
    for job, centres in enumerate(routes):
        for step, centre in enumerate(centres):
            facts = f"{times[job, step]},{dates[job]},{weights[job]}"
            rows += [f"J{job},{step + 1},M{centre}-{k},{facts}" for k in range(widths[centre])]
    return "\n".join(rows) + "\n"


def _backlogs(layout: str, widths, route, *objectives: str) -> list[Shape]:
    make = partial(_backlog, widths=widths, route=route)
    return [Shape("backlogs", f"{layout}, {each}", 300, make, ".csv", each) for each in objectives]


def _shapes(problem: str, suffix: str, *rows) -> list[Shape]:
    return [Shape(problem, name, size, make, suffix) for name, size, make in rows]


_STAGES = (4, 2, 5, 1, 3, 2)
SHAPES = [
    *_shapes(
        "tours",
        ".tsp",
        ("even", 500, _generated("tsp")),
        ("grid", 500, _grid),
        ("villages", 500, _villages),
    ),
    *_shapes(
        "matrices",
        ".atsp",
        ("detours", 100, _generated("atsp")),
        ("unrelated legs", 100, _unrelated_legs),
        ("few roads", 100, partial(_few_roads, one_way=False)),
        ("one-way roads", 100, partial(_few_roads, one_way=True)),
    ),
    *_shapes(
        "vehicles",
        ".vrp",
        ("even", 200, _generated("vrp", layout="vrplib")),
        ("clustered", 200, _generated("vrp", layout="vrplib", clustered=True)),
    ),
    *_shapes("vehicles", ".txt", ("windows", 200, _generated("vrp", layout="solomon"))),
    *_shapes(
        "job shops",
        ".txt",
        ("tall", 50, partial(_job_shop, machines=10)),
        ("wide", 15, partial(_job_shop, machines=60)),
        ("two halves", 30, partial(_job_shop, machines=20, route=_two_halves)),
        ("one order", 30, partial(_job_shop, machines=15, route=_one_order)),
        ("bottleneck", 20, partial(_job_shop, machines=20, bottleneck=2)),
        ("re-entry", 15, partial(_job_shop, machines=12, route=_three_laps)),
        ("skewed", 25, partial(_job_shop, machines=20, times=_skewed_times)),
    ),
    *_shapes(
        "flexible shops",
        ".fjs",
        ("any machines", 30, _generated("fjsp")),
        ("like machines", 30, partial(_work_centres, widths=_STAGES, route=_any_order)),
        ("staged", 50, partial(_work_centres, widths=_STAGES, route=_one_order)),
        ("staged, unlike", 50, partial(_work_centres, widths=_STAGES, route=_one_order, spread=1)),
        ("re-entry", 20, partial(_work_centres, widths=_STAGES, route=_three_laps)),
    ),
    *_shapes(
        "flow shops",
        ".txt",
        ("tall", 100, partial(_flow_shop, machines=15, times=_even_times)),
        ("wide", 40, partial(_flow_shop, machines=50, times=_even_times)),
        ("skewed", 50, partial(_flow_shop, machines=20, times=_skewed_times)),
        ("long and short jobs", 50, partial(_flow_shop, machines=20, times=_times_by_job)),
    ),
    *_shapes(
        "projects",
        ".rcp",
        ("few links, scarce", 100, partial(_project, links=1, capacity=12)),
        ("few links, ample", 100, partial(_project, links=1, capacity=50)),
        ("many links", 100, partial(_project, links=6, capacity=20)),
        ("skewed", 100, partial(_project, links=2, capacity=20, times=_skewed_times)),
    ),
    *_shapes("projects with lags", ".sch", ("maximum lags", 100, _generated("rcpspmax"))),
    *_shapes("projects with modes", ".mm", ("three modes", 50, _generated("multimode"))),
    *_shapes(
        "tardiness",
        ".txt",
        ("tight dates", 100, _generated("tardiness", tightness=0.9, spread=0.2)),
        ("loose dates", 100, _generated("tardiness", tightness=0.4, spread=0.4)),
        ("setups", 60, _generated("tardiness", setups=True)),
    ),
    *_shapes(
        "plants",
        "",
        ("tight dates", 40, _generated("plant", tightness=0.9)),
        ("loose dates", 40, _generated("plant", tightness=0.4)),
        ("wide", 40, _generated("plant", machines=30, tightness=0.8)),
    ),
    *_backlogs("one machine", [1], _one_order, "late-jobs"),
    *_backlogs("like machines", [5], _one_order, "tardiness", "max-lateness"),
    *_backlogs("job shop", [1] * 5, _any_order, "tardiness", "flow-time"),
    *_backlogs("flow line", [1] * 4, _one_order, "late-jobs", "flow-time"),
]
