"""Reading shell commands without running them. `parser.parse` is the one parser that every package uses."""
