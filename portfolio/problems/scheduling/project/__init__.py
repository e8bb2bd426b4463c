"""Projects: activities wait for one another and share resources, and the last should end early."""

from portfolio.core.options import Option

READING_OPTIONS = ()
GENERATING_OPTIONS = (Option("resources", "whole", "For projects. Default: 4.", "N"),)
