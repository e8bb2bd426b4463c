"""The files that state routing problems, and their solutions."""
