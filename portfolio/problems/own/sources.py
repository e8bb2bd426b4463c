"""Finds the source files of a user's solver, and notices when they are edited.

Imports are followed through the user's own folders, and not into installed libraries.
"""

import ast
import hashlib
import importlib
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

#: A digest of each file's content.
Sources = Mapping[Path, str]
#: The sources of the solvers that this process has loaded, as they were then.
_loaded: dict[Path, str] = {}
#: The folders that we have put on ``sys.path``.
_added_folders: list[str] = []


def find_sources(scripts: Iterable[Path], modules: Iterable[str], folder: Path) -> Sources:
    """Return the scripts, the named modules, and all that they import of the user's own code."""
    waiting = [script.resolve() for script in scripts]
    roots = [*(script.parent for script in waiting), folder, *_own_import_paths()]
    for module in modules:
        waiting += _files_of(module, roots)
    sources: dict[Path, str] = {}
    while waiting:
        file = waiting.pop()
        if file in sources or not file.is_file():
            continue
        code = file.read_bytes()
        sources[file] = hashlib.sha256(code).hexdigest()
        for module, level in _imports(code):
            waiting += _files_of(module, file.parents[level - 1 : level] if level else roots)
    return sources


def make_importable(sources: Sources, folder: Path | None = None) -> None:
    """See to it that the next import finds these very sources, and looks in the folder too.

    Modules of earlier solvers are forgotten if one was edited, or has the name of one of these.
    """
    if folder is not None:
        _search_first(str(folder))
    is_edited = any(_loaded.get(file, digest) != digest for file, digest in sources.items())
    if is_edited or any(_is_hidden(file) for file in sources):
        _forget_modules()
    _loaded.update(sources)


def _own_import_paths() -> list[Path]:
    libraries = Path(sys.prefix, "lib"), Path(sys.base_prefix, "lib")
    paths = (Path(entry).resolve() for entry in sys.path if entry not in _added_folders)
    return [
        path
        for path in paths
        if "site-packages" not in path.parts
        and not any(path.is_relative_to(library.resolve()) for library in libraries)
    ]


def _files_of(module: str, roots: Sequence[Path]) -> Iterator[Path]:
    """Yield the files that importing a module may run, those of its packages included."""
    parts = [part for part in module.split(".") if part]
    if parts[:1] == ["portfolio"]:
        return
    for root in roots:
        for length in range(1, len(parts) + 1):
            path = root.joinpath(*parts[:length])
            yield path / "__init__.py"
            yield path.with_name(f"{path.name}.py")


@cache
def _imports(code: bytes) -> list[tuple[str, int]]:
    """Return the modules that code may import, each with the number of its leading dots."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError):
        return []  # running it will say what is wrong
    imports = []
    for node in nodes:
        if isinstance(node, ast.Import):
            imports += [(alias.name, 0) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [(f"{node.module or ''}.{alias.name}", node.level) for alias in node.names]
    return imports


def _search_first(folder: str) -> None:
    """Put a folder on the import path: after Python's own entries, and before other solvers'."""
    if folder in sys.path and folder not in _added_folders:
        return
    _added_folders[:] = [folder, *(other for other in _added_folders if other != folder)]
    sys.path[:] = [entry for entry in sys.path if entry not in _added_folders] + _added_folders


def _file_of(module: object) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")
    return Path(file).resolve() if isinstance(file, str) else None


def _is_hidden(file: Path) -> bool:
    """Tell whether another solver's module has taken the name of this file's."""
    name = file.parent.name if file.stem == "__init__" else file.stem
    other = _file_of(sys.modules.get(name))
    return file not in _loaded and other in _loaded


def _forget_modules() -> None:
    for name, module in list(sys.modules.items()):
        if name != "__main__" and _file_of(module) in _loaded:
            del sys.modules[name]
            # Python trusts bytecode if the source has the same size, and the same second.
            with suppress(OSError, AttributeError, TypeError):
                Path(module.__cached__).unlink()
    _loaded.clear()
    importlib.invalidate_caches()
