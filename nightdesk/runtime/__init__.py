"""What many commands share: loading the config, locks, signals, pauses, running services and small JSON files."""
