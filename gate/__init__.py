"""The queue: entries, the verbs that write them, and the trace."""
