"""Scheduling: shops, projects and sequences on one machine."""
