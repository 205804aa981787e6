"""A finding's subject as entries and events spell it, by which the two are matched."""

from fleet.files import printable
from fleet.secrets.mask import Mask


def stored_subject(subject: str, mask: Mask) -> str:
    """Return the subject without its secrets. Pass a stored one too, since it may be older than the mask."""
    return mask.text(printable(subject))
