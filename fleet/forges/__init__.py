"""Forges, recognised from a remote's address."""

from collections.abc import Mapping

from fleet import settings
from fleet.forges.interface import Forge


def connect(remote_url: str, configured: Mapping[str, settings.Forge]) -> Forge | None:
    """None for a remote that is a plain git repository. Makes no request unless the kind must be asked."""
    raise NotImplementedError
