"""The search for a fleet's routes: ruin and recreate under annealing, and what builds on it.

``model`` turns the data into a ``network`` of whole numbers, and ``routes`` holds a plan while it
changes. ``annealing`` repeats ``ruin`` and ``recreate``; ``searching`` is its face to Python.
"""
