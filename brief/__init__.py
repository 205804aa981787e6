"""The telling: from the trace to the note and the report."""
