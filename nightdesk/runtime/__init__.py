"""What the night, `work` and `init` share: the config, locks, signals, pauses and services."""
