"""Solves many files with many seeds.

``batch`` claims each solve, and hands it to a worker as a ``solve_task``. Workers without our files
send their ``checkpoints`` back. ``result`` has a row per solve, with its gap to the ``best_known``.
"""
