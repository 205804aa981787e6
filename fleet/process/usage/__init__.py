"""Measuring what a job takes of the machine, and ending it at a limit. All of it runs outside the sandbox."""
