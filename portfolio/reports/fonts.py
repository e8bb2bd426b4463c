"""Finds installed fonts for the letters that matplotlib's own font lacks."""

import warnings
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

USUAL_FONT = "DejaVu Sans"


def fonts_for(text: str) -> list[str]:
    """Return the font families that the text needs beside the usual one. Warn if none will do."""
    missing = {ord(letter) for letter in text if letter.isprintable()}
    missing -= FT2Font(font_manager.findfont(USUAL_FONT)).get_charmap().keys()
    if not missing:
        return []
    families = []
    for family in _installed_families():
        with suppress(OSError, RuntimeError, ValueError):
            wanted = font_manager.FontProperties(family=[family])
            font = font_manager.get_font(font_manager.findfont(wanted, fallback_to_default=False))
            found = {code for code in missing if font.get_char_index(code)}
            if found:
                families.append(family)
                missing -= found
        if not missing:
            return families
    _warn_of_boxes()
    return families


def _installed_families() -> list[str]:
    """Return their names, those without serifs first."""
    manager = font_manager.fontManager
    # matplotlib keeps its list of fonts on disk, and so misses any that were installed since.
    for path in sorted(set(font_manager.findSystemFonts()) - {f.fname for f in manager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):
            manager.addfont(path)
    # The font Last Resort claims every letter, and draws a box for it.
    names = {f.name for f in manager.ttflist if "lastresort" not in f.name.lower().replace(" ", "")}
    return sorted(names, key=lambda name: ("Sans" not in name, name))


@cache
def _warn_of_boxes() -> None:
    """Warn once, however many figures show the names."""
    warnings.warn(
        "No installed font has all the letters of your names, so PNG figures show boxes; "
        "install one that does, such as Noto Sans CJK, or use --figures svg.",
        stacklevel=2,
    )
