"""Running a project's `setup` and `check`, or guesses at them, as a night would. `init` and `doctor` share this."""
