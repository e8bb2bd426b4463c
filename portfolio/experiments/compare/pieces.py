"""Does long work in pieces. Each is saved once it is done, and so survives an interruption."""

import json
import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from portfolio.experiments.compare.trial import OnProgress
from portfolio.storage.files import stored, write_text
from portfolio.workers.backends import Backend
from portfolio.workers.mapping import map_unordered

#: The JSON file of each piece, and the call that works out its content.
Pieces = dict[Path, Callable[[], Any]]


def complete_pieces(
    pieces: Pieces, backend: Backend, on_progress: OnProgress, patience: float = math.inf
) -> None:
    """Work out each piece whose file is missing or damaged. Each may take ``patience`` seconds."""
    missing = [(path, call) for path, call in pieces.items() if stored(path) is None]
    done = len(pieces) - len(missing)
    with closing(map_unordered(backend, missing, patience)) as finished:
        for path, future in finished:
            # Unlike msgspec, json writes the infinite cost of a failed run so that it reads back.
            write_text(path, json.dumps(msgspec.to_builtins(future.result())))
            done += 1
            on_progress(done, len(pieces))
