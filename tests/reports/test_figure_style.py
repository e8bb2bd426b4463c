import warnings

import matplotlib
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from portfolio.core.charts import Chart
from portfolio.reports import fonts
from portfolio.reports.figures import rendered


def chart(name):
    return Chart("a", "A", lambda axes: axes.set_yticks([0], [name]), 1)


@pytest.fixture
def installed(monkeypatch):
    """The paths of the system's fonts. There are none, until a test adds one."""
    manager, paths = font_manager.fontManager, []
    own = [font for font in manager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(manager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    fonts._warn_of_boxes.cache_clear()
    return paths


def font_of_triangles(path, letter):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((800, 0))
    pen.lineTo((400, 700))
    pen.closePath()
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "triangle"])
    font.setupCharacterMap({ord(letter): "triangle"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "triangle": pen.glyph()})
    font.setupHorizontalMetrics({".notdef": (900, 0), "triangle": (900, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": path.stem, "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(path)
    return str(path)


@pytest.mark.parametrize("kind", ["svg", "png"])
def test_a_user_s_matplotlibrc_changes_nothing(kind):
    plain = rendered(chart("a_b 5%"), kind)
    theirs = {"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}
    with matplotlib.rc_context(theirs):
        styled = rendered(chart("a_b 5%"), kind)
        assert matplotlib.rcParams["text.usetex"]
    # An SVG has random ids, of one length.
    assert styled == plain if kind == "png" else len(styled) == len(plain)


def test_letters_without_a_font_get_one_line_and_are_drawn_once_there_is_one(tmp_path, installed):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rendered(chart("東"), "svg")
        assert not caught
        boxes = rendered(chart("東"), "png")
        rendered(chart("東京"), "png")
    (warning,) = caught
    assert "--figures svg" in str(warning.message)
    installed.append(font_of_triangles(tmp_path / "Triangles.ttf", "東"))
    assert fonts.fonts_for("a東") == ["Triangles"]
    assert rendered(chart("東"), "png") != boxes
