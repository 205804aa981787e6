"""The lenses, which find faults in one commit, and the scan that runs them. `registry.py` lists them all."""
