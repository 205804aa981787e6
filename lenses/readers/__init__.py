"""What several lenses use to read a commit and its history."""
