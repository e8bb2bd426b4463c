"""Tooltips in an SVG, which browsers show without any script."""

from collections.abc import Sequence
from html import escape

import numpy as np
from matplotlib.axes import Axes

from portfolio.core.charts import Hint, valid_in_xml

#: In points. A thinner target would be too hard to point at.
_LEAST_WIDTH = 2.0
_LONGEST_LINE = 120


def with_hints(svg: bytes, hints: Sequence[Hint], axes: Axes) -> bytes:
    """Lay an unseen box with a title over each hint's place. The axes must have been laid out."""
    if not hints:
        return svg
    figure = axes.get_figure(root=True)
    assert figure is not None
    corners = np.array([hint[:4] for hint in hints]).reshape(-1, 2)
    inches = (axes.transData - figure.dpi_scale_trans).transform(corners)
    # An SVG counts points, and from the top.
    x = 72 * inches[:, 0].reshape(-1, 2)
    y = 72 * (figure.get_figheight() - inches[:, 1]).reshape(-1, 2)
    width = np.maximum(np.ptp(x, axis=1), _LEAST_WIDTH)
    left = x.mean(axis=1) - width / 2
    top = y.min(axis=1)
    height = np.ptp(y, axis=1)
    # The narrow boxes come last, and so lie on top.
    boxes = "".join(
        f'<rect x="{left[i]:.1f}" y="{top[i]:.1f}" width="{width[i]:.1f}" height="{height[i]:.1f}">'
        f"<title>{_title(hints[i].text)}</title></rect>"
        for i in (-width).argsort(kind="stable")
    )
    group = f'<g class="hints" fill="none" pointer-events="all">{boxes}</g>\n</svg>\n'
    return svg[: svg.rindex(b"</svg>")] + group.encode()


def _title(text: str) -> str:
    return "\n".join(escape(valid_in_xml(line[:_LONGEST_LINE])) for line in text.split("\n"))
