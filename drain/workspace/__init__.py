"""What every try works with: the run's context, a project's base, checkouts and diffs."""
