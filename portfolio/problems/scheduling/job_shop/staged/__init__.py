"""Searches one order of jobs for a staged shop, such as a hybrid flow shop.

In a staged shop, all jobs pass groups of like machines in the same order, and may skip some. The
first stage takes them in the job order. Later stages take them as they arrive.

- ``stages``: recognises such a shop.
- ``orders``: turns job orders into schedules, and back.
- ``annealing`` and ``lanes``: search job orders, sixteen at a time.
"""
