"""Any problem at all: the user's solvers take a seed, and say what their result costs."""

READING_OPTIONS = ()
GENERATING_OPTIONS = ()
