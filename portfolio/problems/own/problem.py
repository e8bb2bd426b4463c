"""A problem that we know only by its solvers. A solution is its cost and payload, as bytes."""

import json
import pickle
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from portfolio.core.arm import Arm, ArmOutput, Cost, RunContext, Solution
from portfolio.core.errors import InputError, InvalidSolution
from portfolio.core.plain_data import as_json
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.problem import InstanceFile, Problem
from portfolio.core.specs import ArmSpec
from portfolio.io.text import Text
from portfolio.problems.family import CERTAIN, ReadOptions
from portfolio.problems.own.line_up_file import own_problem_arms, read_toml
from portfolio.problems.own.plugin import Plugin


@dataclass(frozen=True)
class OwnData:
    """All that we know of a user's own problem. Its solvers are not part of it."""

    kind: str
    name: str
    maximises: bool


@dataclass(frozen=True, eq=False)
class OwnProblem(Problem[OwnData]):
    """A problem whose solvers say what their results cost."""

    #: Whether payloads may be any object. Those in a record are never unpickled.
    pickles: bool = False

    family = "own"
    solution_key = "payload"

    @property
    def kind(self) -> str:
        return self.data.kind

    @property
    def name(self) -> str:
        return self.data.name

    @property
    def line_up(self) -> Text | None:
        """The file that states the problem and names its solvers, if it was read from one."""
        return None if self.file is None else Text(self.file.content, self.file.path)

    @property
    def sense(self) -> int:
        return -1 if self.data.maximises else 1

    @property
    def files(self) -> Sequence[str]:
        return ["payload.json"]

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

    def read_solution(self, text: Text) -> Solution:
        raise InputError(f"only its own solvers know what a solution of {self.name} costs")

    def written_out(self) -> InstanceFile:
        name = json.dumps(self.kind, ensure_ascii=False)
        goal = "maximise" if self.data.maximises else "minimise"
        return InstanceFile(
            Path(f"{self.name}.toml"), f'[problem]\nname = {name}\ngoal = "{goal}"\n'
        )

    def arms(self) -> Sequence[Arm]:
        """There are none of ours. Its solvers come as plug-ins, which the user must name."""
        return ()

    def requested_arms(self, specs: tuple[ArmSpec, ...] | None) -> tuple[ArmSpec, ...] | None:
        """Return the solvers that its file names, or those of them that were asked for."""
        return own_problem_arms(self.line_up, specs)

    def plan(self, request: PlanRequest) -> Plan:
        return Plan(None, request.arms or ())

    def run_plugin(self, plugin: Plugin, function: Any, context: RunContext) -> ArmOutput:
        if function is not None:
            found = function(context.seed)
        else:
            found = _printed(plugin.output(self.as_file(), context))
        if isinstance(found, dict) and "cost" in found:
            found = found["cost"], found.get("payload", found)
        cost, payload = (
            found if isinstance(found, tuple | list) and len(found) == 2 else (found, None)
        )
        if cost is None:
            return ArmOutput()
        if not isinstance(cost, Real):
            raise InvalidSolution(f"expected a cost, or a cost and a payload, not {found!r:.60}")
        if not abs(float(cost)) < 1e100:
            return ArmOutput()
        parts = (int(cost) if isinstance(cost, Integral) else float(cost)), payload
        data = "".join(as_json(part) + "\n" for part in parts).encode()
        data += (cloudpickle.dumps(payload) if self.pickles else b"") + b"$"
        return ArmOutput(np.frombuffer(data + bytes(-len(data) % 8), "<i8").astype(np.int64))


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


def read(text: Text, options: ReadOptions) -> OwnData:
    table = read_toml(text).get("problem")
    if not isinstance(table, dict):
        raise text.error("has no [problem] table; to use it as a line-up, pass it to --arms")
    name, goal = str(table.pop("name", text.stem)), str(table.pop("goal", "minimise")).lower()
    if table:
        raise text.error(f"[problem] takes a name and a goal, and no {next(iter(table))}")
    if not re.fullmatch(r"(min|max)(imi[sz]e)?", goal):
        raise text.error(f"the goal must be minimise or maximise, not {goal!r}")
    if not is_valid_name(name):
        raise text.error("the name must be letters, digits, spaces and dashes")
    file_name = text.path.name
    instance = file_name[: file_name.lower().rindex(".toml")] if text.is_named(".toml") else name
    return OwnData(name, instance, goal.startswith("max"))


def is_valid_name(name: str) -> bool:
    return re.fullmatch(r"\w[\w -]{0,99}", name) is not None
