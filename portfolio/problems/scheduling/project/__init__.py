"""The search for projects: activities that wait for one another and share resources."""
