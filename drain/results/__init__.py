"""Running a project's test command, and learning from its runner what became of each test."""
