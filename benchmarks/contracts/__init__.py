"""How the desk judges real fixes, shortcuts and luck, and what the judging costs."""
