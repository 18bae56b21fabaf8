"""The benchmark's one error."""


class BenchmarkFailed(Exception):
    """Something went wrong that makes the figures meaningless."""
