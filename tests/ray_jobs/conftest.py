from tests.ray_jobs.toys import store  # noqa: F401
