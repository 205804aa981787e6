"""What the queue is made of: entries, their files, events and roles."""
