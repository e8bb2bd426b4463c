"""The files that state scheduling problems. Each reader fills a ``building.Draft``.

Benchmarks are read by ``shop_reading``, ``project_layouts`` and ``tardiness_layouts``.

For users' tables, start with ``table_layouts``. ``shop_kinds`` has the roles of their columns, and
the titles that are refused while they have none. ``operations``, ``grid_reading`` and ``due_dates``
read a shop's main table, ``plant_tables`` all that goes with it, and ``project_tables`` a project.

``choices`` applies the options that hold for any format. ``writing`` and ``writing_json`` write an
instance out for a user's command.
"""
