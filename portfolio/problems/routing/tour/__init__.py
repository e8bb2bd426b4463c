"""The search for a tour.

``model`` turns any instance into a symmetric round trip of *nodes* with whole *lengths*. An *order*
lists those nodes, and a *tour* the user's stops. ``candidates`` picks the edges worth trying. An
arm builds an order (``construct``) and improves it (``local_search``, ``annealing``); ``eax`` then
combines the results, and ``proof`` shows that the best is optimal. ``planning`` ties these
together.

Kernels keep small records in flat arrays. A shape such as (nodes * 2) means two cells per node.
"""
