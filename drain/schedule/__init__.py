"""Which entry is tried next, by whom, and within which limits."""
