"""Tells, without the network, whether a URL that took a dead path's place is itself known to be dead."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from posixpath import normpath, splitext
from urllib.parse import unquote

from fleet.git.command import Git, GitError
from lenses.readers.history import PLAIN
from lenses.view import CommitView

_WEB_URL = re.compile(r"""https?://[^\s<>"'`)\]]*""", re.IGNORECASE)
_HOST_AND_PATH = re.compile(r"(?!file:)(?:[a-z][a-z0-9+.-]*:)?//([^/?#]+)([^?#]*)", re.IGNORECASE)
_CONTACT = re.compile(r"(?:mailto|tel|sms|xmpp|matrix|news):\S", re.IGNORECASE)
_TEMPLATE = re.compile(r"\{[{%]|\$\{|<%")
# The path of a forge's page for a file: the repository, the revision and the file.
_FORGE_FILE = re.compile(r"/([^/]+/.+?)(?:/-)?/(?:blob|tree|raw|blame|edit|src/(?:branch|tag|commit))/([^/]+)/(.+)")
_RAW_FILE = re.compile(r"/([^/]+/[^/]+)/(?:refs/(?:heads|tags)/)?([^/]+)/(.+)")
_REVISION = re.compile(r"\w[\w.+-]*")
_VERSION = re.compile(r"v?\d+\.\d")


def find_web_urls(text: str) -> Counter[str]:
    """Count the web URLs anywhere in the text, linked or not."""
    return Counter(url.rstrip(".,;:!") for url in _WEB_URL.findall(text))


def why_url_is_dead(view: CommitView, url: str, dead_paths: Collection[str]) -> str | None:
    """Return a clause on why the URL leads nowhere, or None if it may work. `dead_paths` start at the root."""
    if _TEMPLATE.search(url):
        return "is a template's placeholder"
    address = _HOST_AND_PATH.match(url)
    if not address:
        return None if _CONTACT.match(url) else "is no address that a reader can follow"
    path = normpath(unquote(address[2]) or "/")
    spelt = [dead for dead in dead_paths if path.lower().endswith(f"/{dead.lower()}")]
    pattern = _RAW_FILE if address[1].lower() == "raw.githubusercontent.com" else _FORGE_FILE
    forge_file = pattern.fullmatch(path)
    if not forge_file:
        # A site may well serve a page at the address where the repository has no file.
        names_a_file = any(splitext(dead)[1] not in ("", ".html") for dead in spelt)
        return "spells the same dead path" if names_a_file else None
    repository, revision, file = forge_file.groups()
    origin = origin_of(view)
    if origin:
        is_ours = origin.endswith((f"/{repository.lower()}", f":{repository.lower()}"))
    else:
        is_ours = bool(spelt) or repository.rpartition("/")[2].lower() == view.project.name.lower()
    is_fork = bool(spelt) and origin.rpartition("/")[2] == repository.rpartition("/")[2].lower()
    if (is_ours or is_fork) and not _may_have(view, revision, file):
        return f"names {file}, which this repository does not have"
    return None


def _may_have(view: CommitView, revision: str, file: str) -> bool:
    """Whether the file is in the work, or in the revision. A release may be one whose tag was not fetched."""
    parts = file.split("/")
    real_path = view.real(file)
    if real_path is None or view.has(real_path):
        return True
    if not _REVISION.fullmatch(revision) or "\0" in file:
        return False
    if view.git.commit(revision):
        return view.git.run("cat-file", "-e", f"{revision}:{file}", ok=(0, 1, 128), env=PLAIN).returncode == 0
    is_on_branch_with_slash = len(parts) > 2 and view.has("/".join(parts[1:]))
    return is_on_branch_with_slash or bool(_VERSION.match(revision))


def origin_of(view: CommitView) -> str:
    """Return the address of the project's repository on its forge, in lower case. It is empty if none is known."""
    project = view.project
    url = project.url or ""
    if not url and project.path:
        try:
            url = Git(Path(project.path)).text("config", "--get", "remote.origin.url")
        except GitError:
            return ""
    is_remote = ":" in url and not url.startswith("file:")
    return url.strip().lower().rstrip("/").removesuffix(".git") if is_remote else ""
