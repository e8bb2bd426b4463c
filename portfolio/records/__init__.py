"""The record of a solve: one SQLite file that is enough to go on from."""
