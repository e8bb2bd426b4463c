"""A problem that we know only by the user's code: its solvers, and perhaps its cost function."""

import json
import math
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from portfolio.core.arm import Arm, ArmOutput, Cost, Solution
from portfolio.core.errors import InputError, InvalidSolution, one_line
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.problem import InstanceFile, Problem
from portfolio.core.specs import ArmSpec
from portfolio.io.text import Text
from portfolio.problems.own import payloads
from portfolio.problems.own.answers import (
    Answer,
    as_cost,
    json_or_text,
    printed_answer,
    returned_answer,
)
from portfolio.problems.own.code import UserCode
from portfolio.problems.own.instance import Instance
from portfolio.problems.own.line_up_file import own_problem_arms

_PAYLOAD_FILE = "payload.json"
_BARE_PARENT = "its parent is only a cost; have every solver give its solution too"


@dataclass(frozen=True, eq=False)
class OwnData:
    """All that a record holds of a user's own problem. None of their code is part of it."""

    kind: str
    name: str
    maximises: bool
    features: tuple[float, ...] = ()
    #: The instance's file, if it has one.
    file_name: str | None = None
    content: np.ndarray | None = None  #: its bytes
    #: Of an instance that was passed in Python, and so must be passed again to go on.
    object_digest: str | None = None
    #: Which of ``read`` and ``cost`` the user gave, and so must give again.
    functions: tuple[str, ...] = ()
    gives_objects: bool = False  #: whether results hold payloads as they were, or as JSON
    object_content: str | None = None  #: a digest by which that object is known again


@dataclass(frozen=True, eq=False)
class OwnProblem(Problem[OwnData]):
    """A solution is a cost and a payload. From a record, it has no code until that is given."""

    instance: Instance | None = None
    recount: UserCode | None = None  #: the user's cost function
    line_up: Text | None = None  #: the file that states the problem and names its solvers
    version: str | None = None  #: of the user's code
    key: bytes = field(default_factory=lambda: secrets.token_bytes(16))  #: see ``payloads``

    family = "own"
    solution_key = "payload"

    @property
    def kind(self) -> str:
        return self.data.kind

    @property
    def name(self) -> str:
        return self.data.name

    @property
    def sense(self) -> int:
        return -1 if self.data.maximises else 1

    @property
    def files(self) -> Sequence[str]:
        return [_PAYLOAD_FILE]

    @property
    def description(self) -> str:
        return f"problem of your own, to {'maximise' if self.data.maximises else 'minimise'}"

    @property
    def code_version(self) -> str | None:
        return self.version

    @property
    def exchange(self) -> "OwnExchange":
        return OwnExchange(self)

    def cost(self, solution: Solution) -> Cost:
        """Return the cost that was packed with the solution, where any recount was made."""
        return self.sense * payloads.cost_in(solution)

    def describe(self, solution: Solution) -> dict[str, Any]:
        if self.data.gives_objects:
            with suppress(payloads.Sealed):
                return {"payload": payloads.payload_in(solution, self.key)}
        return {"payload": json.loads(payloads.json_in(solution))}

    def render(self, solution: Solution) -> dict[str, str]:
        return {_PAYLOAD_FILE: payloads.json_in(solution) + "\n"}

    def read_solution(self, text: Text) -> Solution:
        """Read a payload as JSON or as text, or the JSON of a result."""
        found = json_or_text(text.content.strip())
        with suppress(TypeError, LookupError):
            found = found["solution"]["payload"]
        return self.recounted(found)

    def recounted(self, payload: Any) -> Solution:
        """Return a payload at the cost that the user's code gives. Raise ``InvalidSolution``."""
        if self.recount is None:
            raise InputError(
                f"only its own solvers know what a solution of {self.name} costs; "
                "give the problem a cost function"
            )
        # The function may change what it is given, so it gets copies.
        copied = payloads.payload_in(payloads.packed(0, payload, self.key), self.key)
        try:
            counted = self.recount.load()(*self.exchange.arguments(), copied)
        except Exception as error:
            raise InvalidSolution(f"the cost function raised {one_line(error)}") from None
        cost = as_cost(counted, "cost function's result")
        if cost is None:
            raise InvalidSolution(f"the cost function gave {counted}")
        return payloads.packed(cost, payload, self.key)

    def agrees_with(self, solution: Solution) -> bool:
        """Tell whether a stored solution still has its cost, as far as that can be checked."""
        if self.recount is None:
            return True
        try:
            again = self.recounted(payloads.payload_in(solution, self.key))
        except payloads.Sealed:
            return True
        except InvalidSolution:
            return False
        return math.isclose(self.cost(again), self.cost(solution))

    def descriptors(self) -> Sequence[float]:
        return self.data.features

    def as_file(self) -> InstanceFile:
        """Return the instance's file, or else the file that states the problem."""
        data = self.data
        if data.file_name is not None and data.content is not None:
            return InstanceFile(Path(data.file_name), data.content.tobytes())
        if data.object_digest is not None:
            raise InputError("a command's {instance} needs an instance that is a file")
        if self.line_up is not None:
            return InstanceFile(self.line_up.path, self.line_up.content)
        name = json.dumps(self.kind, ensure_ascii=False)
        goal = "maximise" if data.maximises else "minimise"
        text = f'[problem]\nname = {name}\ngoal = "{goal}"\n'
        return InstanceFile(Path(f"{self.name}.toml"), text)

    def arms(self) -> Sequence[Arm]:
        """There are none of ours. Its solvers come as plug-ins, which the user must name."""
        return ()

    def requested_arms(self, specs: tuple[ArmSpec, ...] | None) -> tuple[ArmSpec, ...] | None:
        """Return the solvers that its file names, or those of them that were asked for."""
        specs = own_problem_arms(self.line_up, specs)
        if not specs:
            raise InputError("a problem of your own needs solvers of your own; pass them as --arms")
        return specs

    def plan(self, request: PlanRequest) -> Plan:
        arms = request.arms or ()
        most_parents = max((arm.parents for arm in arms), default=0)
        return Plan(None, arms, pool_size=max(1, 3 * most_parents - 2))


class OwnExchange(msgspec.Struct, frozen=True):
    """Passes instances and solutions between a user's own problem and their solvers."""

    problem: OwnProblem

    @property
    def argument_names(self) -> Sequence[str]:
        return () if self.problem.instance is None else ("instance",)

    def arguments(self) -> Sequence[Any]:
        return () if self.problem.instance is None else (self.problem.instance.copy(),)

    def parent_objects(self, parents: Sequence[Solution]) -> list[Any]:
        """Return the payloads, or none if a record has sealed one of them."""
        try:
            objects = [payloads.payload_in(parent, self.problem.key) for parent in parents]
        except payloads.Sealed:
            return []
        if any(each is None for each in objects):
            raise ValueError(_BARE_PARENT)
        return objects

    def parent_files(self, parents: Sequence[Solution]) -> list[InstanceFile]:
        """A payload that is a text is written as it is, and any other as JSON."""
        files = []
        for text in map(payloads.json_in, parents):
            if text == "null":
                raise ValueError(_BARE_PARENT)
            if text.startswith('"'):
                files.append(InstanceFile(Path("payload.txt"), json.loads(text) + "\n"))
            else:
                files.append(InstanceFile(Path(_PAYLOAD_FILE), text + "\n"))
        return files

    def returned(self, found: Any) -> ArmOutput:
        return self._output(returned_answer(found, self.problem.recount is not None))

    def printed(self, text: Text) -> ArmOutput:
        return self._output(printed_answer(text.content, self.problem.recount is not None))

    def _output(self, answer: Answer) -> ArmOutput:
        return ArmOutput(self._solution(answer), self._lower_bound(answer))

    def _solution(self, answer: Answer) -> Solution | None:
        problem = self.problem
        cost = as_cost(answer.cost, "cost")
        if problem.recount is None:
            return None if cost is None else payloads.packed(cost, answer.solution, problem.key)
        if answer.solution is not None:
            return problem.recounted(answer.solution)
        if cost is not None:
            raise InvalidSolution("it gave only a cost, and the cost function needs a solution")
        return None

    def _lower_bound(self, answer: Answer) -> Cost | None:
        """An infinite bound on the far side says that there is no solution."""
        sense = self.problem.sense
        bound = as_cost(answer.bound, "bound")
        if bound is not None:
            return sense * bound
        return math.inf if answer.bound == sense * math.inf else None
