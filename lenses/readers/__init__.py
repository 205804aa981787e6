"""Code that several lenses share for reading a commit, its history and common file formats."""
