"""Package managers at work on a lock: what recipes, upgrades and the judge share."""
