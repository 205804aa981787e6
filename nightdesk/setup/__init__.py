"""`init` and `remove`: putting projects on the desk, and taking them off."""
