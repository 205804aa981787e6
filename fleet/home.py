"""Where the desk keeps things."""

import os
from pathlib import Path

from fleet.errors import BadInput

MAX_CONFIG_BYTES = 1 << 20


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root = root.expanduser().absolute()
        self.config = root / "config.yaml"
        self.secrets = root / "secrets.env"
        self.pauses = root / "pauses.json"
        self.timer = root / "timer"
        self.queue = root / "queue"
        self.closed = root / "queue" / "closed"
        self.traces = root / "traces"
        self.reports = root / "reports"
        self.templates = root / "templates"
        self.logs = root / "logs"
        self.work = root / "work"
        self.cache = root / "cache"

    @classmethod
    def locate(cls, given: str | Path | None = None) -> "Home":
        if chosen := given or os.environ.get("NIGHTDESK_HOME"):
            return cls(Path(chosen))
        import platformdirs

        return cls(platformdirs.user_data_path("nightdesk"))

    def create(self) -> None:
        """Make the folder, for its owner's eyes only."""
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.chmod(0o700)

    def require(self) -> None:
        if not (self.config.exists() or self.traces.exists()):
            raise BadInput(f"there is no desk in {self.root} yet: run `nightdesk init PATH` to write its config.yaml")
