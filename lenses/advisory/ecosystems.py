"""The names that OSV, the database of advisories, gives to the package registries."""

PYPI = "PyPI"
NPM = "npm"
CRATES = "crates.io"
GO = "Go"
