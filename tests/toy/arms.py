"""Arms that behave, and misbehave, in simple ways."""

import os
import random
import time

import numpy as np

from portfolio.core.arm import Arm, ArmOutput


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
