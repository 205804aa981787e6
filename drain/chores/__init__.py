"""Recurring work: which chores are due, running them, and their recipes."""
