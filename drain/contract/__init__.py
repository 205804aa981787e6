"""Judging work against the contract of its entry."""
