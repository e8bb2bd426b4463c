"""Opens what a user hands over: files, data frames, or several of them."""

import datetime
import numbers
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np

from portfolio.core.errors import InputError
from portfolio.io.cells import Cell, as_text, imported_pandas
from portfolio.io.tables.sheets import Sheet, TypedSheet, sheets_of_text, sheets_of_workbook
from portfolio.io.tables.splitting import SUFFIXES
from portfolio.io.text import Text, read_file, read_text

#: A path, a ``Text``, a pandas frame, or a sequence or mapping of those.
Source: TypeAlias = Any
#: Stands for the file of a data frame, and so names its instance.
FRAME = Path("frame")
#: The name of the table of results that lies beside instances.
BEST_KNOWN = re.compile(r"best.?known")
_MOST_FILES = 100


class Folder(msgspec.Struct, frozen=True):
    """The files of a folder that holds one problem."""

    path: Path
    texts: Sequence[Text]


def is_frame(value: object) -> bool:
    """Tell a pandas frame without importing pandas: whoever has one has done that."""
    pandas = imported_pandas()
    return pandas is not None and isinstance(value, pandas.DataFrame)


def open_sheets(source: Source) -> list[Sheet]:
    """Return all sheets of a source, in order. The keys of a mapping name them."""
    if isinstance(source, Mapping):
        sheets = [sheet for name, each in source.items() for sheet in _named(each, str(name))]
    elif isinstance(source, Sequence) and not isinstance(source, str | bytes):
        sheets = [sheet for each in source for sheet in _opened(each)]
    else:
        sheets = _opened(source)
    if not sheets:
        raise InputError("there is nothing to read; give a file or a data frame")
    frames = [sheet for sheet in sheets if sheet.path is FRAME and sheet.name is None]
    if len(frames) > 1:
        for number, frame in enumerate(frames, 1):
            sheets[sheets.index(frame)] = replace(frame, name=str(number))
    return sheets


def _named(source: Source, name: str) -> list[Sheet]:
    sheets = _opened(source)
    return [replace(sheets[0], name=name)] if len(sheets) == 1 else sheets


def _opened(source: Source) -> list[Sheet]:
    if is_frame(source):
        return [_sheet_of_frame(source)]
    if isinstance(source, str | PathLike):
        path = Path(source)
        if path.is_dir():
            return _opened(read_folder(path))
        source = read_file(path)
        if not isinstance(source, Text):
            return sheets_of_workbook(source, path)
    if isinstance(source, Folder):
        return [sheet for text in source.texts for sheet in sheets_of_text(text)]
    if isinstance(source, Text):
        return sheets_of_text(source)
    raise InputError(
        f"expected a file's path or a data frame, found {type(source).__name__}; "
        "make a problem of arrays with portfolio.points, matrix or job_shop"
    )


def tables_in(folder: Path) -> list[Path]:
    """Return the tables directly in a folder, but for results, hidden files and Excel's locks."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", folder) from None
    shown = (path for path in paths if path.is_file() and not path.name.startswith((".", "~$")))
    tables = (path for path in shown if Text("", path).is_named(*SUFFIXES))
    return [path for path in tables if not BEST_KNOWN.fullmatch(path.stem.lower())]


def read_folder(folder: Path) -> Folder:
    """Read the tables in a folder, which state one problem."""
    files = tables_in(folder)
    if not 1 <= len(files) <= _MOST_FILES:
        message = "is a folder, but not of one problem's tables; name a file, or use batch"
        raise InputError(message, folder)
    return Folder(folder, [read_text(file) for file in files])


def _sheet_of_frame(frame: Any) -> Sheet:
    """Return a frame's cells under its labels. Its index is a column unless it only counts."""
    if frame.empty:
        raise InputError("the data frame is empty")
    titles = [_label(label) for label in frame.columns]
    labels = [_label(label) for label in frame.index]
    columns = [_cells(frame.iloc[:, place]) for place in range(len(titles))]
    is_square = len(titles) == len(labels) and set(titles) == set(labels)
    has_header = is_square or not _only_counts(titles)
    if is_square or any(frame.index.names) or not _only_counts(labels):
        levels = range(frame.index.nlevels)
        columns[:0] = [_cells(frame.index.get_level_values(level)) for level in levels]
        titles[:0] = ["index" if name is None else _label(name) for name in frame.index.names]
    rows: list[Sequence[Cell]] = list(zip(*columns, strict=True))
    if has_header:
        rows.insert(0, titles)
    return TypedSheet(FRAME, None, rows, labels=labels)


def _only_counts(labels: Sequence[str]) -> bool:
    """Tell the labels that pandas makes up when it is given none."""
    return all(label == str(place) for place, label in enumerate(labels))


def _label(label: Any) -> str:
    """Return a label as text. Of a pivot table's several levels, the last tells columns apart."""
    return as_text(_cell(label[-1] if isinstance(label, tuple) else label))


def _cells(series: Any) -> list[Cell]:
    values = series.tolist()
    if series.dtype.kind == "f" and series.dtype.itemsize < 8:
        values = series.astype(str).astype(float).tolist()  # 0.1, and not 0.10000000149
    for row in np.flatnonzero(series.isna()).tolist():
        values[row] = ""
    return values if series.dtype.kind in "iuf" else list(map(_cell, values))


def _cell(value: Any) -> Cell:
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        return str(value)
    if isinstance(value, str | int | float | datetime.date | datetime.time | datetime.timedelta):
        return value
    if isinstance(value, numbers.Real | Decimal):
        return float(value)
    if isinstance(value, list | tuple | set | np.ndarray):
        return "; ".join(as_text(_cell(each)) for each in value)
    return str(value)
