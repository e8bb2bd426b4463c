"""A problem whose solution is its own cost, to test the engine apart from any search."""

import os
import random
import time
from dataclasses import dataclass, field

import numpy as np

from portfolio.core.errors import InvalidSolution
from portfolio.core.problem import Arm, Outcome, Plan, Source


def answer(value):
    return Outcome(np.array([value], np.int64))


def draw(model, job):
    time.sleep(random.random() / 2000)  # results come back out of order
    return answer(1000 + job.seed % 1000)


def constant(model, job):
    return answer(1500)


def descend(model, job):
    return answer(max(job.parents[0][0] - job.seed % 3, 0) if job.parents else 2000)


def until_halted(model, job):
    while not job.halt[0]:
        time.sleep(0.005)
    return answer(42)


def die(model, job):
    os._exit(9)


def hang(model, job):
    time.sleep(30)


def crash(model, job):
    raise RuntimeError("out of ideas")


def cheat(model, job):
    return answer(-1)


def find_nothing(model, job):
    return Outcome()


def prove(model, job):
    return Outcome(np.array([7]), 7) if job.effort >= 64 else Outcome(None, 3)


ARMS = [
    Arm(run.__name__, "", run)
    for run in (draw, constant, until_halted, die, hang, crash, cheat, find_nothing)
]
ARMS += [Arm("descend", "", descend, "seeded", parents=1), Arm("prove", "", prove, "exact")]


@dataclass(frozen=True)
class Toy:
    more_arms: tuple = field(default=())
    kind = name = description = "toy"
    source = Source("toy", "", {})
    sense, files = 1, ("toy.txt",)

    def cost(self, solution):
        if solution[0] < 0:
            raise InvalidSolution("it is negative")
        return int(solution[0])

    def describe(self, solution):
        return {"value": int(solution[0])}

    def render(self, solution):
        return {"toy.txt": str(solution[0])}

    def picture(self, solution):
        return None

    def features(self):
        return [0.5]

    def arms(self):
        return [*ARMS, *self.more_arms]

    def plan(self, request):
        return Plan(None, request.arms or ARMS[:2], pool_size=4, run_seconds=0.001)
