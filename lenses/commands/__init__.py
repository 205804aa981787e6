"""Follows a command through make, just, npm, tox, nox and scripts to the tests that it would run. Nothing is run.

`follow.FollowedScript` is the way in. Each tool's module has a `scripts` function, which yields the shell scripts that
a call of that tool would run, and has one line in `follow._TOOL_READERS`.
"""
