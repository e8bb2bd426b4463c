"""A problem: all that the engine, the record and the reports ask of an instance."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic

import msgspec
from typing_extensions import TypeVar

from portfolio.core.arm import Arm, Cost, Shortfall, Solution
from portfolio.core.charts import Chart
from portfolio.core.errors import InputError
from portfolio.core.plan import Plan, PlanRequest
from portfolio.core.specs import ArmSpec
from portfolio.core.topics import Overview, TextRows, Topic

if TYPE_CHECKING:
    from portfolio.io.text import Text

Data = TypeVar("Data", default=Any)


class InstanceFile(msgspec.Struct, frozen=True):
    """An instance as a file that a user's command can read."""

    path: Path
    content: str | bytes  #: bytes only for a user's own problem, whose files we do not read

    def as_bytes(self) -> bytes:
        return self.content.encode() if isinstance(self.content, str) else self.content


@dataclass(frozen=True, eq=False)
class Problem(ABC, Generic[Data]):
    """An instance's validated data, with everything that is particular to its kind."""

    #: A frozen dataclass of numbers, text, lists and arrays. It is what the record stores.
    data: Data
    #: The file that the data was read from, if it was and the file is still known.
    file: InstanceFile | None = None
    #: What reading made of the user's tables, as the JSON key ``read`` gives it.
    account: Mapping[str, Any] | None = None

    #: The name of its ``Family``, by which a record finds this class again.
    family: ClassVar[str]
    #: The key of ``describe`` that holds the solution itself, such as ``tour``.
    solution_key: ClassVar[str]
    #: Whether a solution may leave something out. Then there always is one. See ``unserved``.
    may_be_partial: ClassVar[bool] = False

    @property
    @abstractmethod
    def kind(self) -> str:
        """What JSON gives as ``problem``, such as ``tsp``."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The name of the instance."""

    @property
    @abstractmethod
    def description(self) -> str:
        """A few words, such as ``round trip of 52 stops``."""

    @property
    @abstractmethod
    def files(self) -> Sequence[str]:
        """The names of the files that ``render`` returns."""

    @property
    def handouts(self) -> Sequence[str]:
        """The names of the files that ``render_handouts`` returns."""
        return ()

    @property
    def seconds_for_handouts(self) -> float:
        """About how long they take to write. A solve that saves them ends so much sooner."""
        return 0.0

    @property
    def generator(self) -> str:
        """The name of the generator whose instances are searched as this one is."""
        return self.kind

    @property
    def sense(self) -> int:
        """1, or -1 if users see a score to maximise, of which ``cost`` is the negative."""
        return 1

    @property
    def features(self) -> frozenset[str]:
        """What the instance uses that an arm must honour, such as ``setups``."""
        return frozenset()

    @property
    def code_version(self) -> str | None:
        """A digest of any code of the user's that reads it or counts its costs."""
        return None

    @abstractmethod
    def cost(self, solution: Solution) -> Cost:
        """Check and recount a solution, apart from the search. Raise ``InvalidSolution``."""

    @abstractmethod
    def describe(self, solution: Solution) -> dict[str, Any]:
        """Return the solution in the user's names and units, fit for JSON."""

    @abstractmethod
    def render(self, solution: Solution) -> dict[str, str]:
        """Return the text of the solution's files, by name. ``read_solution`` reads the first."""

    @abstractmethod
    def read_solution(self, text: "Text") -> Solution:
        """Read a solution's file, or the JSON of a solve. It is still to be checked."""

    def read_initial(self, text: "Text") -> Solution:
        """Read a solution to start from, which may be of an earlier version of the instance."""
        return self.read_solution(text)

    @abstractmethod
    def arms(self) -> Sequence[Arm]:
        """Return every arm of this kind of problem, whether it can run here or not."""

    @abstractmethod
    def plan(self, request: PlanRequest) -> Plan:
        """Build the model that the arms search, and choose the line-up."""

    def admits(self, arm: Arm) -> bool:
        """Tell whether an arm honours every feature of this instance, suits it, and can run."""
        return self.features <= arm.honours and arm.suits(self) and arm.is_installed

    def admitted_arms(self) -> list[Arm]:
        """Return the arms that can run on this instance."""
        return [arm for arm in self.arms() if self.admits(arm)]

    def requested_arms(self, specs: tuple[ArmSpec, ...] | None) -> tuple[ArmSpec, ...] | None:
        """Return the arms that a user's choice stands for. None leaves the choice to ``plan``."""
        return specs

    def unserved(self, solution: Solution) -> int:
        """Return how many things, such as stops, a valid solution leaves out.

        Of two solutions, that which leaves out fewer is the better, whatever they cost.
        """
        return 0

    def unserved_words(self, solution: Solution) -> str:
        """Say what a partial solution leaves out, as in ``2 of 80 stops (17, 23)``."""
        return str(self.unserved(solution))

    def tie_break(self, solution: Solution) -> int | None:
        """Return what decides between valid solutions of one cost, if anything. Lower is better."""
        return None

    def shortfall(self, near_miss: Solution) -> Shortfall | None:
        """Tell how near an arm's near miss comes to a solution. Raise ``InvalidSolution``."""
        return None

    def objectives(self, solution: Solution) -> dict[str, Cost] | None:
        """Return every measure that could have been the cost, by name, if there are several."""
        return None

    def polished(self, solution: Solution) -> Solution:
        """Return a tidier solution that is no worse, such as one without needless waiting."""
        return solution

    def charts(self, solution: Solution) -> list[Chart]:
        """Return the pictures of a solution. The first is named ``solution``."""
        return []

    def rows(self, solution: Solution) -> list[dict[str, Any]]:
        """Return the solution as the rows of one table, for a data frame."""
        return [self.describe(solution)]

    def tables(self, solution: Solution) -> dict[str, TextRows]:
        """Return the tables that a report shows of a solution, by their titles."""
        return {}

    def topics(self, solution: Solution) -> list[Topic]:
        """Return all that a report shows of a solution: by default, its charts and tables."""
        return [Topic(charts=self.charts(solution), tables=self.tables(solution))]

    def overview(self, solution: Solution) -> Overview:
        """Return what the summary and the report say first. It must be quick."""
        return Overview()

    def render_handouts(self, solution: Solution) -> dict[str, bytes]:
        """Return files for people, such as a workbook, to be saved beside the solution."""
        return {}

    def descriptors(self) -> Sequence[float]:
        """Return a few cheap numbers near 1, for allocators that learn across instances."""
        return []

    def as_file(self) -> InstanceFile:
        """Return the file for a command's ``{instance}``."""
        return self.file or self.written_out()

    def written_out(self) -> InstanceFile:
        """Write the data as a file, for an instance that was not read from one."""
        raise InputError(f"a {self.description} that was not read from a file cannot be written")
