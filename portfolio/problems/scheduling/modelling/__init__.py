"""The typed Python API, in which a scheduling problem is stated piece by piece, with names."""
