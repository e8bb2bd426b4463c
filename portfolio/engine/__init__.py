"""Runs a solve: ask the allocator for an arm, run it, tell the cost, record the run."""
