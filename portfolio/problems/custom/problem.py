"""A problem that we know only by its solvers. A solution is its cost and payload, as bytes."""

import json
import pickle
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from portfolio.errors import InputError, InvalidSolution
from portfolio.plugins.line_up_file import parse_line_up, read_toml
from portfolio.plugins.plugin import Plugin, as_json, short_seed
from portfolio.problems.formats import CERTAIN, ReadOptions
from portfolio.protocols import Arm, Cost, Job, Outcome, Plan, Request, Solution, Source
from portfolio.text import Text, read_text


@dataclass(frozen=True, eq=False)
class CustomProblem:
    name: str
    sense: int
    source: Source
    #: Whether payloads may be any object. Those in a record are never unpickled.
    pickles: bool = False
    files = ("payload.json",)

    @property
    def kind(self) -> str:
        return self.name

    @property
    def description(self) -> str:
        return f"problem of your own, to {'minimise' if self.sense > 0 else 'maximise'}"

    def cost(self, solution: Solution) -> Cost:
        return self.sense * json.loads(_parts(solution)[0])

    def describe(self, solution: Solution) -> dict[str, Any]:
        _, plain, pickled = _parts(solution)
        return {"payload": pickle.loads(pickled[:-1]) if self.pickles else json.loads(plain)}

    def render(self, solution: Solution) -> dict[str, str]:
        return {self.files[0]: _parts(solution)[1].decode() + "\n"}

    def picture(self, solution: Solution) -> None:
        return None

    def read_solution(self, text: Text) -> Solution:
        raise InputError(f"only its own solvers know what a solution of {self.name} costs")

    def features(self) -> Sequence[float]:
        return []

    def arms(self) -> Sequence[Arm]:
        """A record never decides what is run, so these are read from the user's file."""
        if self.pickles:
            return ()
        path = Path(self.source.file_name)
        if not path.is_absolute():
            raise InputError("the solvers were Python objects; only a line-up can be resumed")
        text = read_text(path)
        if text.content != self.source.content:
            raise text.error("has changed since the solve began")
        arms = parse_line_up(text)
        for name in (arm for arm in arms if isinstance(arm, str)):
            raise text.error(f"{name} needs a function or a command")
        return [arm.arm() for arm in arms if isinstance(arm, Plugin)]

    def plan(self, request: Request) -> Plan:
        return Plan(None, request.arms or self.arms())

    def run_plugin(self, plugin: Plugin, function: Any, job: Job) -> Outcome:
        found = (
            _printed(plugin.output(self, job)) if function is None else function(short_seed(job))
        )
        if isinstance(found, dict) and "cost" in found:
            found = found["cost"], found.get("payload", found)
        cost, payload = (
            found if isinstance(found, tuple | list) and len(found) == 2 else (found, None)
        )
        if cost is None:
            return Outcome()
        if not isinstance(cost, Real):
            raise InvalidSolution(f"expected a cost, or a cost and a payload, not {found!r:.60}")
        if not abs(float(cost)) < 1e100:
            return Outcome()
        parts = (int(cost) if isinstance(cost, Integral) else float(cost)), payload
        data = "".join(as_json(part) + "\n" for part in parts).encode()
        data += (cloudpickle.dumps(payload) if self.pickles else b"") + b"$"
        return Outcome(np.frombuffer(data + bytes(-len(data) % 8), "<i8").astype(np.int64))


def _parts(solution: Solution) -> list[bytes]:
    return solution.astype("<i8").tobytes().rstrip(b"\0").split(b"\n", 2)


def _printed(text: Text | None) -> Any:
    """Read JSON with a cost, as the whole output or its last line; or a cost on that line."""
    if text is None:
        return None
    before, _, last = text.content.strip().rpartition("\n")
    for candidate in text.content, last:
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(candidate), dict):
                return found
    for kind in int, float:
        with suppress(ValueError):
            return kind(last), before or None
    raise InvalidSolution(f"expected a cost on the last line, found {last[:60]!r}")


def recognises(text: Text, options: ReadOptions) -> int:
    return CERTAIN * text.is_named(".toml")


def read(text: Text, options: ReadOptions, source: Source) -> CustomProblem:
    options.allow_only(kind="a problem of your own")
    table = read_toml(text).get("problem")
    if not isinstance(table, dict):
        raise text.error("has no [problem] table; to use it as a line-up, pass it to --arms")
    name, goal = str(table.pop("name", text.stem)), str(table.pop("goal", "minimise")).lower()
    if table:
        raise text.error(f"[problem] takes a name and a goal, and no {next(iter(table))}")
    if not re.fullmatch(r"(min|max)(imi[sz]e)?", goal):
        raise text.error(f"the goal must be minimise or maximise, not {goal!r}")
    if not re.fullmatch(r"\w[\w -]{0,99}", name):
        raise text.error("the name must be letters, digits, spaces and dashes")
    if text.is_named(".toml"):
        source = replace(source, file_name=str(text.path.resolve()))
    return CustomProblem(name, -1 if goal.startswith("max") else 1, source)
