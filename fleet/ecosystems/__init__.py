"""What a project's own files say of it: its package managers, and the commands that set it up and test it."""
