"""The science. It knows nothing of HTTP, Celery or SQL."""
