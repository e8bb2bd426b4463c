"""Takes the numbers of a file one by one, or line by line, with errors that name the line."""

from collections.abc import Iterator
from dataclasses import dataclass

from portfolio.core.errors import InputError
from portfolio.io.numerals import MAX_NUMBER, Numbers


@dataclass
class Stream:
    numbers: Numbers
    at: int
    stop: int
    whole: str = "the file"

    def error(self, message: str) -> InputError:
        """Return an error on the line of the number that was taken last."""
        return self.numbers.error(message, max(self.at - 1, 0))

    def take(self, count: int, what: str, lowest: float = 0) -> list[float]:
        values = self.numbers.values[self.at : min(self.at + count, self.stop)].tolist()
        for value in values:
            self.at += 1
            if not lowest <= value <= MAX_NUMBER:
                raise self.error(f"{what} cannot be {value:g}")
        if len(values) < count:
            raise self.error(
                f"{self.whole} ends early: expected {count} for {what}, found {len(values)}"
            )
        return values

    def counts(self, count: int, what: str, lowest: int, highest: int) -> list[int]:
        values = self.take(count, what, -MAX_NUMBER)
        for back, value in enumerate(values, -count):
            if not lowest <= value <= highest or value % 1:
                allowed = f"from {lowest} to {highest}" if lowest < highest else lowest
                raise self.numbers.error(f"{what} must be {allowed}, not {value:g}", self.at + back)
        return list(map(int, values))

    def count(self, what: str, lowest: int, highest: int) -> int:
        return self.counts(1, what, lowest, highest)[0]

    def finish(self, after: str) -> None:
        if self.at < self.stop:
            raise self.numbers.error(f"{self.whole} goes on after {after}", self.at)


def lines_of(numbers: Numbers, expected: int, what: str) -> Iterator[Stream]:
    """Yield a stream per line. A wrong number of lines is refused after the faults within them."""
    stops = numbers.rows()[1].cumsum().tolist()
    for first, stop in zip([0, *stops], stops[:expected], strict=False):
        yield Stream(numbers, first, stop, "the line")
    if len(stops) != expected:
        place = stops[expected - 1] if len(stops) > expected > 0 else len(numbers)
        raise numbers.error(f"expected {expected} lines of {what}, found {len(stops)}", place)
