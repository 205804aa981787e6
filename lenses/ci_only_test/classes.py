"""The name of the class of finding that this lens makes."""

CI_ONLY_TEST = "ci-only-test"
