"""Making the commits that leave the desk as the owner's own `git commit` would."""
