"""Raising one flawed package in a lock. `run.py` tries the ways that a module for each ecosystem offers."""
