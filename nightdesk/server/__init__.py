"""The HTTP server: the phone page, and the routes for remote workers."""
