"""Background jobs, run by `rostrum serve` or by Celery workers."""
