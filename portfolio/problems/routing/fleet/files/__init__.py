"""A fleet's plan as files: CVRPLIB's ``.sol``, a table of visits, or the JSON of a solve."""
