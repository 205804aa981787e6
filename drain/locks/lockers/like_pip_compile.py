"""Having uv write what pip-compile would. pip-compile must run on the Python that it resolves for, and uv need not."""

import re

from packaging.utils import canonicalize_name

# A package's line, and the indented lines of hashes and comments below it.
PIN = re.compile(r"^([A-Za-z0-9][\w.-]*)(?:\[.*\])?==.*((?:\n[ \t].*)*)", re.MULTILINE)
_UNSAFE_PACKAGES = ("distribute", "pip", "setuptools")
_UNSAFE_HEADING = re.compile(r"(\n# (?:The following packages are considered|WARNING: The following packages))")
_EXCLUDED_HEADING = "\n# The following packages were excluded"
_VERSION = re.compile(r"==[^\s;\\]+")
_MARKER = re.compile(r" *;[^#\\\n]*[^#\\\s]")


def options(words: list[str]) -> list[str]:
    """Return the options that give uv pip-compile's defaults, where the header's `words` do not set others."""
    added = [] if "--strip-extras" in words else ["--no-strip-extras"]
    if "--allow-unsafe" not in words:
        added += [f"--no-emit-package={name}" for name in _UNSAFE_PACKAGES]
    return added


def laid_out(text: str, old_text: str) -> str:
    """Return uv's `text` with the markers of pip-compile's `old_text`, and with its unsafe packages at the end."""
    old_body, *old_end = _UNSAFE_HEADING.split(old_text.replace("\r", ""), maxsplit=1)
    old_lines = {_name(pin): pin[0].partition("\n")[0] for pin in PIN.finditer(old_body)}
    body = text.partition(_EXCLUDED_HEADING)[0]
    body = PIN.sub(lambda pin: _with_marker(pin[0], old_lines.get(_name(pin), "")), body)
    if not old_end:
        return body
    unsafe_pins = [f"{pin[0]}\n" for pin in PIN.finditer(body) if _name(pin) in _UNSAFE_PACKAGES]
    for pin in unsafe_pins:
        body = body.replace(f"\n{pin}", "\n")
    comments = PIN.sub("", "".join(old_end)).rstrip("\n")
    return f"{body}{comments}\n{''.join(unsafe_pins)}"


def _name(pin: re.Match[str]) -> str:
    return canonicalize_name(pin[1])


def _with_marker(pin: str, old_line: str) -> str:
    marker = _MARKER.search(old_line)
    return _VERSION.sub(lambda version: version[0] + marker[0], pin, count=1) if marker else pin
