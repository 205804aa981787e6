"""Verified work on its way to the base: branches, merge requests, merges, and what became of them."""
