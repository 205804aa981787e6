"""Scanning on request, outside any night."""
