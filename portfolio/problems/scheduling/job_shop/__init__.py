"""The search for job shops and flexible job shops.

- ``model``, ``stations`` and ``balancing``: the instance for the kernels, and its like machines.
- ``dispatch``, ``rules`` and ``passes``: schedules from simulating the shop, in O(n log n) each.
- ``sampling``: value-biased sampling of rules. ``projection``: a start from estimated times.
- ``tabu``, ``moves`` and ``graph``: tabu search; ``windows`` runs it on a stretch at a time.
- ``staged``: the search for one job order, where all jobs pass the same stages.
- ``arms``, ``planning`` and ``polishing``: what ``specialists`` asks of every search.
"""
