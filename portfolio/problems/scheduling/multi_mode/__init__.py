"""The search for projects whose activities have modes, or use resources up."""
