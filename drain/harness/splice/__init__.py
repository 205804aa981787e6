"""Files that hold both product and harness. Each module builds such a file with only some kinds of a change."""
