"""The verbs. Each takes an open batch, checks role, lease and version, and saves or refuses."""
