"""The desk's contact with the outside: the config, the home, the clock, git, forges and other programs."""
