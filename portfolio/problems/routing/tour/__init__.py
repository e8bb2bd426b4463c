"""The search for a tour."""
