"""The times along a route, and how late it runs.

Lateness is time warp (Nagata, Bräysy and Dullaert, 2010): a late vehicle goes back in time to the
end of the window, and the way back is counted. So the price of a change follows from its two ends.
"""

from portfolio.kernels.jit import at, inline
from portfolio.problems.routing.fleet.search.network import Network, Window
from portfolio.problems.routing.fleet.search.routes import Node, Routes, is_customer
from portfolio.problems.routing.fleet.search.trail import saved_node


@inline
def warp_between(before: Node, after: Node) -> int:
    """Return the part of a route's lateness that a change between two neighbours can undo."""
    return max(before.leaves + before.drive - after.latest, 0)


@inline
def warp_through(net: Network, customer: int, arrival: int, onward: int, latest: int) -> int:
    """Return that part if a customer comes between them.

    The vehicle would be there at ``arrival``, drive ``onward``, and should be on by ``latest``.
    """
    window = at(net.windows, customer)
    begins = min(max(arrival, window.opens), window.closes)
    return max(arrival - window.closes, 0) + max(begins + window.service + onward - latest, 0)


@inline
def departure(window: Window, before: Node) -> int:
    return min(max(before.leaves + before.drive, window.opens), window.closes) + window.service


@inline
def retime(net: Network, routes: Routes, forward: int, backward: int) -> None:
    """Bring the times up to date, from two nodes outwards, as far as they change."""
    steps = 0
    before = at(routes.nodes, at(routes.nodes, forward).before)
    while is_customer(routes, forward):
        leaves = departure(at(net.windows, forward), before)
        if leaves == at(routes.nodes, forward).leaves:
            break
        before = saved_node(routes, forward)
        before.leaves = leaves
        forward = before.after
        steps += 1
    latest = at(routes.nodes, at(routes.nodes, backward).after).latest
    while is_customer(routes, backward):
        window = at(net.windows, backward)
        node = at(routes.nodes, backward)
        latest = max(min(latest - node.drive - window.service, window.closes), window.opens)
        if latest == node.latest:
            break
        saved_node(routes, backward).latest = latest
        backward = node.before
        steps += 1
    routes.totals.work += 6 * steps
