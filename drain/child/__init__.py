"""Running a worker's program on one entry, here or on a cluster."""
