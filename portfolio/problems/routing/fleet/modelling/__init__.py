"""The typed Python API, in which routes for a fleet are stated piece by piece, with names."""
