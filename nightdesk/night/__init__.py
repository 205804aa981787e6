"""The order of a night, and its dry run."""
