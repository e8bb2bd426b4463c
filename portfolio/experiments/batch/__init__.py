"""Solves many files with many seeds."""
