"""Shops: jobs pass over machines, and the last one should finish early."""

from portfolio.core.options import Option

READING_OPTIONS = ()
GENERATING_OPTIONS = (Option("machines", "whole", "For shops. Default: 10.", "N"),)
