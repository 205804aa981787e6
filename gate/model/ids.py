"""Entry ids: which texts are valid ones, and those that the gate generates."""

import re

ID_RULE = "an id: a small letter, then up to 31 small letters, digits or dashes"
_ID = re.compile(r"[a-z][a-z0-9-]{0,31}")
_GENERATED = re.compile(r"[t-z](\d{4,10})")


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def generated_id(number: int) -> str:
    """Return the id for a number: t0001 to t9999, then u10000. The letter rises so that ids sort as plain text."""
    digits = f"{number:04}"
    letter = chr(ord("t") + len(digits) - 4)
    return letter + digits


def generated_number(id: str) -> int:
    """Return the number that would generate `id`, or 0 if none would."""
    match = _GENERATED.fullmatch(id)
    if not match:
        return 0
    number = int(match[1])
    return number if generated_id(number) == id else 0
