"""Problems from arrays, any problem from functions, and a loop of one's own."""

import numpy as np
from knapsack import pack

import portfolio

rng = np.random.default_rng(0)
tour = portfolio.solve(portfolio.points(rng.random((40, 2))), budget=20)
print("points:", tour.cost)

legs = rng.uniform(1, 9, (12, 12))
print("matrix:", portfolio.solve(portfolio.matrix(legs, start=0, open=True), budget=20).cost)

jobs = [[("saw", 2), ("lathe", 1.5)], [("lathe", 3), [("saw", 1), ("mill", 2)]]]
print("job shop:", portfolio.solve(portfolio.job_shop(jobs), budget=20).cost)

solvers = {"careful": lambda seed: pack(seed, 0.05), "bold": lambda seed: pack(seed, 0.5)}
best = portfolio.optimise(solvers, budget=100, maximise=True)
print("knapsack:", best.cost, best.solution["payload"])

noises = [0.05, 0.5]
allocator = portfolio.allocator(arms=2, budget=100)
for seed in range(100):
    arm = allocator.ask()
    allocator.tell(arm, -pack(seed, noises[arm])[0])
