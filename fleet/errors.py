"""Failures that a user can act on. Any other exception is a bug."""


class DeskError(Exception):
    """Something failed, and the message names the cause."""

    exit_code = 1


class BadInput(DeskError):
    """A flag, the config or a file that the user wrote is wrong."""

    exit_code = 2
