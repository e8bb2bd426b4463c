"""Starts and resumes one solve: the engine, on a problem, with its record."""
