"""Chooses the values of an arm's parameters, run by run, for the best single result.

``search`` decides. It keeps its runs in a ``history``, turns their costs into ``scores``, fits a
``surrogate`` to those, and takes the most promising of some ``candidates``. Earlier solves act as
a ``guide``. The surrogate has one ``gaussian_process`` for the mean and one for the noise.
"""
