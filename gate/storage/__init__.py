"""The queue and the trace on disk, and the batch through which they are read and written."""
