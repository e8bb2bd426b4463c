"""The search for jobs that take turns on one machine, and cost for the time they are late."""
