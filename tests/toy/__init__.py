"""A problem whose solution is a number, which costs itself plus some fees.

It tests the engine apart from any search. It is also the smallest example of a family of problems:
adding ``"toy"`` to ``registry.PACKAGES`` is all that it takes to give users everything here.
"""

from portfolio.core.options import Option

READING_OPTIONS = (Option("discount", "whole", "Comes off the fees of a toy.", "N"),)
GENERATING_OPTIONS = (Option("highest_fee", "whole", "For a toy. Default: 9.", "N"),)
