"""One solve of PyVRP: ``python -m benchmarks.pyvrp_peer FILE SECONDS SEED``.

It prints its routes as a ``.sol`` file, or nothing if they are not feasible. It imports nothing of
ours, reads with its own readers, and has its default parameters.
"""

import sys
import time

STARTED = time.perf_counter()


def read_solomon(path):
    """Return an instance in tenths, as PyVRP's rounding ``dimacs`` has it."""
    import pyvrp
    import vrplib
    from pyvrp.read import ROUND_FUNCS

    instance = vrplib.read_instance(path, instance_format="solomon")
    legs, windows, service, demand = (
        ROUND_FUNCS["dimacs"](instance[key])
        for key in ("edge_weight", "time_window", "service_time", "demand")
    )
    clients = [
        pyvrp.Client(stop, [demand[stop]], [], service[stop], *windows[stop])
        for stop in range(1, len(legs))
    ]
    opens, closes = windows[0]
    capacity = [10 * instance["capacity"]]
    return pyvrp.ProblemData(
        [pyvrp.Location(x, y) for x, y in instance["node_coord"]],
        clients,
        [pyvrp.Depot(0, opens, closes)],
        [pyvrp.VehicleType(instance["vehicles"], capacity, tw_early=opens, tw_late=closes)],
        [legs],
        [legs],
    )


def main(path: str, seconds: float, seed: int) -> None:
    import pyvrp

    data = pyvrp.read(path, round_func="round") if path.endswith(".vrp") else read_solomon(path)

    def is_over(best_cost):
        return time.perf_counter() - STARTED >= seconds

    best = pyvrp.solve(data, is_over, seed, collect_stats=False).best
    for number, route in enumerate(best.routes() if best.is_feasible() else [], 1):
        print(f"Route #{number}:", *(visit.idx + 1 for visit in route if visit.is_client()))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]))
