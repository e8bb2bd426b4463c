"""Weighted tardiness: jobs take turns on one machine, and each costs for the time it is late."""

from portfolio.core.options import Option

READING_OPTIONS = (
    Option("jobs", "whole", "Jobs per instance, in the OR-Library's layout.", "N"),
    Option("setups", "file", "A matrix of setup times between jobs.", "FILE"),
)
GENERATING_OPTIONS = (
    Option("tightness", "number", "Of due dates, 0 to 1. Default: 0.6.", "X"),
    Option("spread", "number", "Of due dates, 0 to 1. Default: 0.6.", "X"),
    Option("setups", "flag", "Add setup times (tardiness)."),
)
