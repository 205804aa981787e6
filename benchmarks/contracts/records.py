"""Results as JSON lines, so that a run that was stopped goes on where it was."""

import json
from pathlib import Path
from typing import Any

Row = dict[str, Any]


class Records:
    """The rows of one mode, by key. A later row for a key replaces an earlier one."""

    def __init__(self, folder: Path, mode: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"{mode}.jsonl"
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        self.rows: dict[str, Row] = {row["key"]: row for row in map(json.loads, lines)}

    def add(self, key: str, **fields: object) -> None:
        self.rows[key] = {"key": key, **fields}
        with self._path.open("a") as file:
            file.write(json.dumps(self.rows[key]) + "\n")

    def choose_folder(self, key: str) -> Path:
        """Return the place for that row's scratch files."""
        return self._path.with_suffix("") / key
