"""The outside: settings, the home, the clock, git and other programs."""
