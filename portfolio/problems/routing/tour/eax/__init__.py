"""Edge assembly crossover (EAX; Nagata and Kobayashi, 2013): tours trade cycles of edges.

A member A of the ``population`` and its mate B differ in some edges, which form ``cycles``.
Swapping one of those, or several (``blocks``), into A and joining the ``subtours`` gives a
``child``. In a ``generation``, every member tries all its cycles. The ``combiner`` runs generations
as it cools.

A node's *place* is its index in a member's order.
"""
