"""Turns a night's trace events into the morning note and the report. It reads no file but templates."""
