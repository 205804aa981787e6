"""Loads the settings that say how to reach the owner, even from a broken config, so that the owner hears of it."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from fleet import files
from fleet.config.settings import Settings
from fleet.errors import BadInput
from fleet.home import MAX_CONFIG_BYTES, Home
from fleet.yaml.typed import YamlDocument
from nightdesk.runtime import config

_KEYS = ("notify", "notify_at", "heartbeat", "page")
# Where a top-level key's block ends: at the next line that starts a key, or at the end of the text.
_BLOCK_END = r"(?=^[^\s#\-\]}]|\Z)"


def load(home: Home) -> Settings:
    """Return the config's settings, and keep a copy of those that delivery needs.

    If the config is broken, return only those: each key as it still parses on its own, or else as the copy has it.
    """
    try:
        settings = config.load(home)
    except Exception:  # The night reports it; whatever it is, the note must still go.
        return Settings(projects=[], **(_read_copy(home) | _salvage_keys(home)))
    with suppress(OSError):
        _save_copy(home, settings)
    return settings


def _copy_path(home: Home) -> Path:
    return home.root / ".notify.json"


def _save_copy(home: Home, settings: Settings) -> None:
    path = _copy_path(home)
    data = msgspec.json.encode({"projects": []} | _delivery_keys(settings))
    if not (settings.notify or settings.heartbeat):
        path.unlink(missing_ok=True)
    elif not path.exists() or path.read_bytes() != data:
        files.replace(path, data, mode=0o600)  # The URLs may hold tokens.


def _read_copy(home: Home) -> dict[str, Any]:
    try:
        settings = msgspec.json.decode(_copy_path(home).read_bytes(), type=Settings)
    except (OSError, ValueError, msgspec.MsgspecError):
        return {}
    return _delivery_keys(settings)


def _delivery_keys(settings: Settings) -> dict[str, Any]:
    return {key: getattr(settings, key) for key in _KEYS}


def _salvage_keys(home: Home) -> dict[str, Any]:
    """Cut each key's block out of a broken config, and return the values of those that parse and are not empty."""
    if not home.config.is_file():
        return {}
    try:
        text = files.read_bytes(home.config, MAX_CONFIG_BYTES).decode("utf-8-sig", "replace")
    except BadInput:
        return {}
    salvaged = {}
    for key in _KEYS:
        block = re.search(rf"^{key} *:.*?{_BLOCK_END}", text, re.MULTILINE | re.DOTALL)
        if block:
            with suppress(BadInput):
                settings = YamlDocument(f"projects: []\n{block[0]}", key).read(Settings)
                salvaged[key] = getattr(settings, key)
    return {key: value for key, value in salvaged.items() if value}
