"""What the owner looks at before deciding. `gather.py` collects it for one entry, and `rows.py` for a sitting."""
