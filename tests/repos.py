"""Real git repositories for tests."""

import subprocess
from pathlib import Path


class Repo:
    def __init__(self, path, files=None, *init_options):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        if not (self.path / ".git").exists():
            self.git("init", "-q", "-b", "main", *init_options)
        if files:
            self.commit(files)

    def git(self, *args):
        run = subprocess.run(["git", "-C", self.path, "-c", "maintenance.auto=false", *args], capture_output=True)
        assert run.returncode == 0, run.stderr.decode()
        return run.stdout.decode(errors="surrogateescape").strip()

    def write(self, files):
        """Text or bytes to write, or None to delete."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def move(self, old, new):
        (self.path / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        return self.commit(message=f"Move {old}")

    def branches(self):
        """The branches that the desk made."""
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads/nightdesk/").split()

    def blob(self, revision, name):
        command = ["git", "-C", self.path, "cat-file", "blob", f"{revision}:{name}"]
        return subprocess.run(command, capture_output=True, check=True).stdout
