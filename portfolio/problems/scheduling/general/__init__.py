"""The search for any instance that no specialist honours, such as a plant with all features.

A *sequencing* is a list of all tasks with a mode each. ``timeline`` decodes it into starts, so a
new constraint is met there, with its arrays from ``plant``.

- ``model`` and ``plant``: the instance for the kernels, with ``network`` for the order of tasks.
- ``working_time`` and ``crews``: calendars and resources for the kernels.
- ``dispatch``, ``rules`` and ``traits``: build a first sequencing, with dates from ``overload``.
- ``annealing``, ``proposals`` and ``moves``: improve it by small changes.
- ``reinsertion``: improves it by taking jobs out (``ruin``) and putting them back (``insertion``,
  which estimates by ``tails`` and ``crowding``).
- ``improving`` and ``course``: run either search within the work of a run.
- ``rolling``: breeds a population after the runs, by ``crossover``, in ``stages`` that each have
  a ``subset`` of the jobs.
- ``cp_sat_arms``: CP-SAT on neighbourhoods, and as the exact arm.
- ``arms``, ``planning`` and ``polishing``: what ``specialists`` asks of every search.
"""
