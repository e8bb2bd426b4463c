"""The files that state scheduling problems."""
