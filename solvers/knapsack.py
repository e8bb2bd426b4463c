"""Packs a knapsack: ``pack`` as a function, or ``knapsack.py SEED``, which prints JSON."""

import json
import random
import sys

_ITEMS = random.Random(1)
WEIGHTS = [_ITEMS.randint(10, 99) for _ in range(80)]
VALUES = [weight + _ITEMS.randint(0, 20) for weight in WEIGHTS]
CAPACITY = 1000


def pack(seed, noise=0.15):
    """Take the items by their value per weight, with noise. Return the value, and the items."""
    rng, room, taken = random.Random(seed), CAPACITY, []
    worth = [rng.gauss(1, noise) * value / w for value, w in zip(VALUES, WEIGHTS, strict=True)]
    for item in sorted(range(len(worth)), key=worth.__getitem__, reverse=True):
        if WEIGHTS[item] <= room:
            room -= WEIGHTS[item]
            taken.append(item)
    return sum(VALUES[item] for item in taken), sorted(taken)


if __name__ == "__main__":
    value, items = pack(int(sys.argv[1]))
    print(json.dumps({"cost": value, "payload": items}))
