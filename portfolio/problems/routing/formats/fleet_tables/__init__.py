"""Reads a dispatcher's tables: what stops need, when they are open, and the vehicles.

``fleet`` puts the parts together. ``loads``, ``depots`` and ``vehicles`` read theirs. ``hours``
reads the cells that hold points in time, ``travel`` finds how long legs take, and ``clock`` and
``timing`` put both on one axis. ``refusals`` names the columns that we do not honour, and
``other_sheets`` deals with any further sheet.
"""
