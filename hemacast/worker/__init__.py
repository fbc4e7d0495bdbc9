"""Running jobs, and getting them to a worker."""
