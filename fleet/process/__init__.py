"""Running other programs, with a deadline, a log and a sandbox."""
