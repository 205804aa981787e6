"""The health of each project's base: running `check` on it, telling red from flaky, and finding the culprit."""
