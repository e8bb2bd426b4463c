"""Results for people to read and keep."""
