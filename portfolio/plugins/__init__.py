"""The user's own solvers as arms: Python functions and commands."""
