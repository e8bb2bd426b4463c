"""The search for a fleet's routes: ruin and recreate under annealing, and what builds on it.

- ``model`` turns the data into a ``network`` of whole numbers, with ``units``, ``costs``, ``clock``
  and ``neighbours``. ``savings`` builds first routes.
- ``routes`` holds a plan while it changes. ``editing`` changes it, ``lateness`` keeps its times,
  ``trail`` takes changes back, and ``loading`` converts from and to solutions.
- ``annealing`` repeats a ``step``: perhaps ``reshaping``, then ``ruin``, and ``recreate`` at the
  best ``positions``. ``records`` keeps what it passes. ``searching`` is its face to Python.
- ``planning`` picks from ``arms``, which adds ``local_search`` (``moves``) and ``enumeration``
  (``subsets``) to the ``annealing_arms``. ``runs`` has what they share.
- ``library_arms`` run ``ortools_routing`` and ``pyvrp_search``, on ``library_tables``.
- The ``combiner`` follows a ``schedule`` of ``tasks``, on plans as ``route_sets``. It cools
  ``regions``, and then turns to ``breeding`` the ``survivors`` by ``exchange`` of routes, and to
  ``partitioning`` (``prices``, ``chains``) of the routes that were ``seen``.
"""
