"""Compares allocators."""
