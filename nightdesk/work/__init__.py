"""A worker that helps itself: `work`, and the request that stops it."""
