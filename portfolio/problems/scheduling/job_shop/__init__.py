"""The search for job shops and flexible job shops."""
