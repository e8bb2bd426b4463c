"""The built-in rules for choosing the next arm, a module to a rule.

A rule is a ``_choose`` that picks an available arm, perhaps a ``_learn`` that sees each result, and
an entry in its module's ``ALLOCATORS``. Its parameters, and then its constants, are in
``tally.settings``.

In the formulas, K is the number of arms, N the budget, t the runs so far and n those of one arm.
A reward is a cost rescaled to run from 0 for the worst so far to 1 for the best. A failed run has
an infinite cost, and a reward of 0. Most rules try every arm once before their formula applies.
"""
