"""Benchmarks that write their own tables into the docs."""
