"""What all other packages share: problems, arms, plans, settings, results and errors.

Nothing here imports numba.
"""
