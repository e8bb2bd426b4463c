"""Starts and resumes one solve: the engine, on a problem, with its record.

- ``arguments`` and ``own_allocator`` turn what users pass into settings, problems and solutions.
- ``starting`` runs a new solve and saves it, and ``resuming`` goes on from a record.
- ``allocation`` makes the solve's allocator and parameter searches, with their experience.
- ``compiling`` compiles kernels ahead of use, and ``second_compiler`` does so beside a solve.
"""
