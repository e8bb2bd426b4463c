"""Proves a tour optimal by branch and cut (Padberg and Rinaldi, 1991).

``edges`` rules most edges out. ``relaxation`` is the linear program on the others, which
``simplex`` solves and ``cuts`` tightens. ``branching`` searches the tree. Floats only steer that
search: every bound is recounted in whole numbers.
"""
