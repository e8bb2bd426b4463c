"""A program that solves one instance after another holds only one of them."""

import gc
import weakref

import numpy as np
from support import wait_until

import portfolio


def test_a_finished_solve_lets_go_of_its_instance_without_the_garbage_collector():
    legs = np.random.default_rng(0).integers(1, 1000, (150, 150))
    portfolio.solve(portfolio.matrix(legs), budget=4)  # compiling keeps frames
    problem = portfolio.matrix(legs)
    kept = weakref.ref(problem)
    gc.disable()
    try:
        portfolio.solve(problem, budget=4)
        del problem
        wait_until(lambda: kept() is None, seconds=20)
    finally:
        gc.enable()
