"""Scheduling with CP-SAT.

``model`` states the data for the solver, from ``variables``, ``calendars``, ``setups`` and
``objective``. ``limits`` narrows the variables, and ``neighbourhoods`` picks the tasks that may
move. ``runs`` is what the arms of each search, in its own ``cp_sat_arms``, do with the model.
"""
