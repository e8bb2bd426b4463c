"""Benchmarks that write their own tables into ``docs/benchmarks.md``."""
