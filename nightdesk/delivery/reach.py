"""How the owner is reached, even when the config cannot be loaded."""

import os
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
_NEXT_KEY = r"(?=^[^\s#\-\]}]|\Z)"


def load(home: Home) -> Settings:
    """From a broken config, the keys that still read on their own. The others are as they last were."""
    try:
        settings = config.load(home)
    except Exception:  # The night reports it; whatever it is, the note must still go.
        return Settings(projects=[], **(_remembered(home) | _salvaged(home)))
    with suppress(OSError):
        _remember(home, settings)
    return settings


def _memory(home: Home) -> Path:
    return home.root / ".notify.json"


def _remember(home: Home, settings: Settings) -> None:
    path = _memory(home)
    data = msgspec.json.encode({"projects": []} | {key: getattr(settings, key) for key in _KEYS})
    if not (settings.notify or settings.heartbeat):
        path.unlink(missing_ok=True)
    elif not path.exists() or path.read_bytes() != data:
        mask = os.umask(0o077)
        try:
            files.replace(path, data)
        finally:
            os.umask(mask)


def _remembered(home: Home) -> dict[str, Any]:
    try:
        settings = msgspec.json.decode(_memory(home).read_bytes(), type=Settings)
    except (OSError, ValueError, msgspec.MsgspecError):
        return {}
    return {key: getattr(settings, key) for key in _KEYS}


def _salvaged(home: Home) -> dict[str, Any]:
    try:
        data = files.read_bytes(home.config, MAX_CONFIG_BYTES) if home.config.is_file() else b""
        text = data.decode("utf-8-sig", "replace")
    except BadInput:
        return {}
    found = {}
    for key in _KEYS:
        if block := re.search(rf"^{key} *:.*?{_NEXT_KEY}", text, re.MULTILINE | re.DOTALL):
            with suppress(BadInput):
                found[key] = getattr(YamlDocument(f"projects: []\n{block[0]}", key).read(Settings), key)
    return {key: value for key, value in found.items() if value}
