import os

from hypothesis import HealthCheck, settings

# An index out of range in a kernel must fail a test, not corrupt memory. Set before numba loads.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
