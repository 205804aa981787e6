"""Rules that only read the queue: what is ready, what is overdue, and what waits for the owner."""
