"""Many solves at once: batches, and comparisons of allocators.

- ``batch`` and ``compare`` make them. ``inputs`` finds their instances, and ``reuse`` their folder.
- ``loading`` and ``reporting`` open saved folders, for ``load``, ``report`` and ``plot``.
"""
