"""`work`: a process that takes and tries entries for one worker by day, and the request that stops it."""
