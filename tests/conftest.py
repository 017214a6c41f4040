import os

from hypothesis import HealthCheck, settings

from command_line import study  # noqa: F401

# The matrices in tests are small, and BLAS threads only compete with the other test processes.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
