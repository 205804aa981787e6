"""What people and CI say of a request on each forge: comments, their authors' rights, and failed jobs' output."""
