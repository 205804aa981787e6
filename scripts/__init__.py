"""Tools for working on nightdesk. They are not installed with it."""
