"""Joins a table of jobs to the operations, which may be those of each job or of its product."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from portfolio.io.names import Names, loosely
from portfolio.io.tables.column import Column
from portfolio.io.tables.doubts import ignoring
from portfolio.io.tables.table import Table
from portfolio.io.tables.tables import Tables
from portfolio.problems.scheduling.formats.plant_tables.kinds import ORDER_LIST, ORDERS
from portfolio.problems.scheduling.limits import MAX_OPERATIONS


def orders_and_products(tables: Tables) -> list[Table]:
    """Return the table of jobs, if there is one, and then any that gives products their family."""
    found = [tables.table(sheet, ORDER_LIST) for sheet in tables.sheets(ORDERS)]
    found.sort(key=_is_of_products)
    if not all(map(_is_of_products, found[1:])):
        tables.sheet(ORDERS)  # refuses several
    return found


def _is_of_products(table: Table) -> bool:
    roles = {column.role for column in table.columns} - {None}
    return roles == {"job", "family"} and not ORDERS.is_named_by(table.sheet)


def join_products(described: Sequence[Table], products: Table) -> None:
    """Lend the family of each product to the table that has a column of those."""
    key = products["job"]
    key.role = "product"
    names = Names(key.distinct())
    for table in reversed(described):
        for column in table.columns:
            if column.key == key.key and "family" not in table:
                rows = [names.find(name) for name in column.words()]
                is_lacking = np.array([row is None for row in rows], np.bool_)
                column.refuse(is_lacking, f"{products.sheet.title!r} has no row for '{{}}'")
                column.role = column.role or "product"
                table.borrow(products, "family", [row or 0 for row in rows])
                return
    raise products.error(
        f"no other table has a column {key.title!r} and no family; add one, or "
        + ignoring("--ignore-sheets", [products.sheet.title])
    )


def join_orders(table: Table, orders: Table) -> None:
    """Lend the operations what they need of the jobs: a quantity, and perhaps the job itself."""
    if len(table.all("job")) != 1 or not len(orders):
        return
    key = _key(table["job"], orders)
    if key is not orders["job"]:
        if _is_own_name(key, table, orders):
            orders["job"].role = None
            key.role = "job"
        else:
            _repeat_routes(table, orders, key)
    if "quantity" in orders and "quantity" not in table:
        jobs = Names(orders["job"].distinct())
        rows = [jobs.find(name) for name in table["job"].words()]
        is_lacking = np.array([row is None for row in rows], np.bool_)
        table["job"].refuse(is_lacking, f"{orders.sheet.title!r} has no row for the job '{{}}'")
        table.borrow(orders, "quantity", [row or 0 for row in rows])


def _key(jobs: Column, orders: Table) -> Column:
    """Return the column of the orders that has the names by which the operations go."""
    names = set(map(loosely, set(jobs.texts())))

    def fit(column: Column) -> tuple[bool, bool, int]:
        shared = len(names & set(map(loosely, set(column.texts()))))
        is_job = column.role == "job" and (jobs.key == column.key or orders.is_named("job"))
        return is_job, bool(shared) and column.key == jobs.key, shared

    others = [
        column
        for column in orders.others() + orders.all("family")
        if column.key == jobs.key or not column.is_numeric
    ]
    return max([orders["job"], *others], key=fit)


def _is_own_name(key: Column, table: Table, orders: Table) -> bool:
    """Tell a second name of the jobs from their products, which may repeat or have no order."""
    cells = list(map(loosely, key.texts()))
    is_alike = sorted(cells) == sorted(set(map(loosely, table["job"].texts())))
    return is_alike and orders["job"].key in ("id", "index", "name")


def _repeat_routes(table: Table, orders: Table, product: Column) -> None:
    """Give each job the rows of its product."""
    routes = defaultdict(list)
    for row, name in enumerate(table["job"].words()):
        routes[loosely(name)].append(row)
    wanted = list(map(loosely, product.words()))
    lacks_route = np.array([name not in routes for name in wanted])
    product.refuse(lacks_route, f"{table.sheet.title!r} has no operation for '{{}}'")
    if sum(len(routes[name]) for name in wanted) > MAX_OPERATIONS:
        raise orders.error(f"there are more operations than the limit of {MAX_OPERATIONS}")
    orders["job"].distinct()
    unordered = [row for name in routes.keys() - set(wanted) for row in routes[name]]
    table.take([row for name in wanted for row in routes[name]], unordered, "no job needs it")
    table["job"].role = "product"
    product.role = product.role or "product"
    table.borrow(orders, "job", [row for row, name in enumerate(wanted) for _ in routes[name]])
    table.notes.append(f"each job has the operations of its {product.title!r}")
