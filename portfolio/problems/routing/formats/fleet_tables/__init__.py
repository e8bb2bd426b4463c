"""Reads a dispatcher's tables: what stops need, when they are open, and the vehicles.

``fleet`` puts the parts together. ``loads``, ``depots`` and ``vehicles`` read theirs. ``hours``
reads the cells that hold points in time, ``travel`` finds how long legs take, and ``clock`` and
``timing`` put both on one axis. ``refusals`` names the columns that we do not honour.
``joining`` adds sheets of orders, hours or drivers, and ``other_sheets`` deals with the rest.
``own_depots`` reads the vehicles' coordinates, and ``unit_columns`` each row's unit.
"""
