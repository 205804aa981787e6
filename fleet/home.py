"""Where the desk keeps things."""

import os
from contextlib import suppress
from pathlib import Path

from fleet.errors import BadInput

MAX_CONFIG_BYTES = 1 << 20


class Home:
    """The folder of one desk, and the path of each thing in it."""

    def __init__(self, root: Path) -> None:
        root = root.expanduser().absolute()
        self.root = root
        self.config = root / "config.yaml"
        self.secrets = root / "secrets.env"
        self.page_key = root / "page.key"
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

    @property
    def builds(self) -> Path:
        """The folder under which programs run: `work`, unless that has a space in its path, which breaks Makefiles."""
        root = self.root.resolve()
        return _folder_without_space(root) if has_space(root) else self.work

    @property
    def tries(self) -> Path:
        return self.builds / "tries"

    @classmethod
    def locate(cls, given: str | Path | None = None) -> "Home":
        """Return the home at `given`, or else at $NIGHTDESK_HOME, or else in the platform's folder for data.

        Every command starts here. So a desk is made private here, in case `mkdir` or `git clone` made its folder.
        """
        home = cls(Path(given or os.environ.get("NIGHTDESK_HOME") or _default_root()))
        with suppress(OSError):  # It may be read-only, or someone else's.
            is_desk = any(path.exists() for path in (home.config, home.traces, home.secrets))
            if is_desk and home.root.stat().st_mode & 0o077:
                home.root.chmod(home.root.stat().st_mode & 0o700)
        return home

    def create(self) -> None:
        """Make the folder, and let only its owner enter it."""
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.chmod(0o700)

    def require(self) -> None:
        """Raise BadInput unless there is a desk here."""
        if not (self.config.exists() or self.traces.exists()):
            raise BadInput(f"there is no desk in {self.root} yet: run `nightdesk init PATH` to write its config.yaml")


def has_space(path: Path) -> bool:
    return any(character.isspace() for character in str(path))


def _folder_without_space(root: Path) -> Path:
    """Return a private folder for the checkouts of the home at `root`."""
    import hashlib  # Slow to import, and rarely needed.

    parent = Path("~/.cache/nightdesk").expanduser().resolve()
    if has_space(parent):
        parent = Path("/var/tmp").resolve() / f"nightdesk-{os.getuid()}"
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if parent.is_symlink() or parent.stat().st_uid != os.getuid():
        raise BadInput(f"{parent} is for the desk's checkouts, but is a link or another user's: remove it")
    parent.chmod(0o700)
    return parent / hashlib.sha256(os.fsencode(root)).hexdigest()[:12]


def _default_root() -> Path:
    import platformdirs  # Slow to import, and not needed where the home is named.

    return platformdirs.user_data_path("nightdesk")
