"""Hands the links of summary rows on to their tasks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from portfolio.problems.scheduling.building import Link
from portfolio.problems.scheduling.formats.project_tables.outline import Parents, ancestors
from portfolio.problems.scheduling.formats.project_tables.references import References

#: Beyond so many links for each row and stated link, summaries get milestones.
_MOST_GROWTH = 20


@dataclass
class Network:
    """Links between tasks, which are numbered as rows. Added milestones follow the last row."""

    links: list[Link]
    #: Per added milestone, its summary and whether it marks the end.
    milestones: list[tuple[int, bool]] = field(default_factory=list)


def without_summaries(links: Sequence[Link], parents: Parents, references: References) -> Network:
    """Return links that say the same, and touch no summary.

    A link between two summaries holds for each pair of their tasks. Where that would be too many
    links, they meet in a milestone at the summary's start or end.
    """
    summaries = _Summaries(links, parents, references)
    if not summaries.tasks:
        return Network(list(links))
    links = [summaries.narrowed(link) for link in links]
    size = sum(
        len(summaries.under(link.before)) * len(summaries.under(link.after)) for link in links
    )
    if size > _MOST_GROWTH * (len(parents) + len(links)):
        return summaries.with_milestones(links)
    return Network(
        [
            Link(before, after, link.lag, link.from_end, link.to_end)
            for link in links
            for before in summaries.under(link.before)
            for after in summaries.under(link.after)
        ]
    )


class _Summaries:
    def __init__(self, links: Sequence[Link], parents: Parents, references: References) -> None:
        self._links = links
        self._parents = parents
        self._references = references
        self._outermost: dict[bool, dict[int, list[int]]] = {}
        #: By summary, the tasks under it at any depth.
        self.tasks: dict[int, list[int]] = {row: [] for row in parents if row is not None}
        for row in range(len(parents) if self.tasks else 0):
            if row not in self.tasks:
                for summary in ancestors(parents, row):
                    self.tasks[summary].append(row)

    def under(self, row: int) -> list[int]:
        """Return the tasks that a row stands for."""
        return self.tasks.get(row) or [row]

    def narrowed(self, link: Link) -> Link:
        """Move a link from a summary's start to its first task, or from its end to its last."""
        label = self._references.label
        for inner, outer in (link.before, link.after), (link.after, link.before):
            if outer in self.tasks and outer in [inner, *ancestors(self._parents, inner)]:
                message = f"{label(inner)} is linked to {label(outer)}, the summary that holds it"
                raise self._references.table.error(message, inner)
        before = link.before if link.from_end else self._only(link.before, last=False)
        after = self._only(link.after, last=True) if link.to_end else link.after
        return link._replace(before=before, after=after)

    def with_milestones(self, links: Sequence[Link]) -> Network:
        network = Network([])
        added: dict[tuple[int, bool], int] = {}

        def node(row: int, is_end: bool) -> int:
            if row not in self.tasks:
                return row
            if (row, is_end) not in added:
                milestone = added[row, is_end] = len(self._parents) + len(added)
                for task in self.tasks[row]:
                    network.links.append(Link(task, milestone) if is_end else Link(milestone, task))
            return added[row, is_end]

        for link in links:
            moved = link._replace(before=node(link.before, True), after=node(link.after, False))
            network.links.append(moved)
        network.milestones = list(added)
        return network

    def _only(self, row: int, last: bool) -> int:
        """Return the task with which a row surely starts, or ends."""
        if last not in self._outermost:
            self._outermost[last] = self._outermost_children(last)
        task = row
        while task in self.tasks:
            children = self._outermost[last][task]
            if len(children) != 1:
                end, which = ("finish", "last") if last else ("start", "first")
                raise self._references.table.error(
                    f"a link uses the {end} of the summary {self._references.label(row)}, which "
                    f"has no single {which} task; link one of its tasks instead",
                    row,
                )
            task = children[0]
        return task

    def _outermost_children(self, last: bool) -> dict[int, list[int]]:
        """Return, by summary, the rows directly under it that no other comes before, or after."""
        parents = self._parents
        inner = set()
        for link in self._links:
            is_ordering = link.from_end if last else not link.to_end
            if is_ordering and link.lag >= 0 and parents[link.before] == parents[link.after]:
                inner.add(link.before if last else link.after)
        children = defaultdict(list)
        for row, parent in enumerate(parents):
            if parent is not None and row not in inner:
                children[parent].append(row)
        return children
