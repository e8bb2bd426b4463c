"""Small pieces of English."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Write a count with its noun, as in ``1 run`` and ``2 runs``."""
    return f"{count} {noun}" if count == 1 else f"{count} {plural or noun + 's'}"
