from tests.fleet.forges.conftest import gitea  # noqa: F401
