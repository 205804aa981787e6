"""Dead paths that are not document links: in agent instructions, CI configs, manifests and symlinks.

Each format that `formats` lists has a module that parses a file into mentions of paths. `findings` keeps those that
are absent, and `evidence` decides which of them are dead.
"""
