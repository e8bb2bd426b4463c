"""The search for any instance that no specialist honours, such as a plant with all features.

A *sequencing* is a list of all tasks with a mode each. ``timeline`` decodes it into starts, so a
new constraint is met there, with its arrays from ``plant``.

- ``model`` and ``plant``: the instance for the kernels, with ``network`` for the order of tasks.
- ``working_time`` and ``crews``: calendars and resources for the kernels.
- ``dispatch``, ``rules`` and ``traits``: build a first sequencing.
- ``annealing``, ``proposals`` and ``moves``: improve it by small changes.
- ``reinsertion``, ``insertion`` and ``tails``: improve it by taking jobs out and putting them back.
- ``improving`` and ``course``: run either search within the work of a run.
- ``arms``, ``planning`` and ``polishing``: what ``specialists`` asks of every search.
"""
