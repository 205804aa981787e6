"""Each project's package and build caches, which only runs on its base add to."""
