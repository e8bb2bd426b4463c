"""A problem whose solution is its own cost, to test the engine apart from any search."""

import os
import random
import time
from dataclasses import dataclass, field

import numpy as np

from portfolio.core.arm import Arm, ArmOutput
from portfolio.core.errors import InvalidSolution
from portfolio.core.plan import Plan
from portfolio.core.problem import Problem


def answer(value):
    return ArmOutput(np.array([value], np.int64))


def draw(model, context):
    time.sleep(random.random() / 2000)  # results come back out of order
    return answer(1000 + context.seed % 1000)


def constant(model, context):
    return answer(1500)


def descend(model, context):
    return answer(max(context.parents[0][0] - context.seed % 3, 0) if context.parents else 2000)


def until_halted(model, context):
    while not context.halt[0]:
        time.sleep(0.005)
    return answer(42)


def die(model, context):
    os._exit(9)


def hang(model, context):
    time.sleep(30)


def crash(model, context):
    raise RuntimeError("out of ideas")


def cheat(model, context):
    return answer(-1)


def find_nothing(model, context):
    return ArmOutput()


def prove(model, context):
    return ArmOutput(np.array([7]), 7) if context.effort >= 64 else ArmOutput(None, 3)


ARMS = [
    Arm(run.__name__, "", run)
    for run in (draw, constant, until_halted, die, hang, crash, cheat, find_nothing)
]
ARMS += [Arm("descend", "", descend, "seeded", parents=1), Arm("prove", "", prove, "exact")]


@dataclass(frozen=True, eq=False)
class Toy(Problem):
    data: None = None
    more_arms: tuple = field(default=())
    family = kind = name = description = "toy"
    solution_key = "value"
    files = ("toy.txt",)

    def cost(self, solution):
        if solution[0] < 0:
            raise InvalidSolution("it is negative")
        return int(solution[0])

    def describe(self, solution):
        return {"value": int(solution[0])}

    def render(self, solution):
        return {"toy.txt": str(solution[0])}

    def read_solution(self, text):
        return np.array([int(text.content)])

    def descriptors(self):
        return [0.5]

    def arms(self):
        return [*ARMS, *self.more_arms]

    def plan(self, request):
        return Plan(None, request.arms or ARMS[:2], pool_size=4, run_seconds=0.001)
