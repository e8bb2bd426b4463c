"""The experience of the built-in arms that comes with the package.

``python -m benchmarks.make_experience`` makes its file from generated instances.
"""

from functools import cache
from pathlib import Path

import msgspec

from portfolio.allocators.experience import Experience, PastInstance

#: Lists of instances, by their generator and then by the kind of problem that they are read as.
FILE = Path(__file__).with_name("shipped.json")


@cache
def shipped_experience(kind: str) -> Experience | None:
    """Return what is known of the built-in arms on a kind of problem, if anything is."""
    by_generator = msgspec.json.decode(FILE.read_bytes(), type=dict[str, dict[str, msgspec.Raw]])
    instances = []
    for by_kind in by_generator.values():
        if kind in by_kind:
            instances += msgspec.json.decode(by_kind[kind], type=list[PastInstance])
    return Experience(instances, is_shipped=True) if instances else None
