"""Turning a scan's findings into entries."""
