"""The largest instances that readers, generators and the builders from arrays accept."""

#: Of a shop.
MAX_OPERATIONS = 1_000_000
MAX_MACHINES = 100_000
#: Of a project.
MAX_ACTIVITIES = 20_000
MAX_RESOURCES = 1000
#: Of one activity.
MAX_MODES = 100
#: On one machine, with due dates.
MAX_JOBS = 10_000
