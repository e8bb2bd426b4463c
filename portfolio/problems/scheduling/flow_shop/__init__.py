"""The search for permutation flow shops."""
