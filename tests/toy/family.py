"""The toy, as the registry knows it."""

from portfolio.io.tables.roles import Role, TableKind
from portfolio.problems.family import Family, Format, TableLayout
from toy.arms import ARMS
from toy.problem import Toy, ToyData

FEES = TableKind("fees", [Role("toy", "toy"), Role("fee", "fee charge")], required=["toy", "fee"])


def read(tables, options):
    fees = tables.table()["fee"].numbers(lowest=0)
    return ToyData(tuple(map(int, fees)), options.get("discount") or 0)


def generate(size, rng, highest_fee=9):
    fees = rng.integers(1, highest_fee + 1, size)
    return "toy,fee\n" + "".join(f"{toy},{fee}\n" for toy, fee in enumerate(fees))


FAMILY = Family(
    name=Toy.family,
    data_type=ToyData,
    problem=Toy,
    formats=[
        Format.of_tables(
            "fees", "a table of toy,fee", [TableLayout(FEES, read)], "a toy", ["discount"]
        )
    ],
    line_ups={"toys": lambda: ARMS},
    generators={"toy": generate},
)
