"""The colour by which a route is known on every map."""

INK = "#1a202c"
#: Dark enough for white numbers. None is red, which is for unserved stops.
_COLOURS = (
    *("#1f66b0", "#c96a00", "#23833c", "#8245b5", "#008790", "#8a5a3c"),
    *("#c23f96", "#6f7800", "#1c2f7a", "#55616e", "#5b6ee1"),
)


def colour_of(route: int) -> str:
    """Return a route's colour. After some routes the colours repeat."""
    return _COLOURS[route % len(_COLOURS)]
