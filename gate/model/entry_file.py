"""An entry's file: YAML front matter, then prose.

A write replaces only the keys that changed, so unknown keys, comments and the owner's spelling all stay.
"""

import re
from _blake2 import blake2b  # what hashlib gives, without the 3 ms that OpenSSL takes to load
from typing import Any

import msgspec

from fleet import files
from fleet.errors import BadInput
from gate.model.body import Body
from gate.model.entry import FORMAT, Entry, FrontMatter

MAX_BYTES = 4 << 20
_LAYOUT = re.compile(r"\s*?^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_KEYS = FrontMatter.__struct_encode_fields__
_FLAGS = {"lock": "locks", "no_retry": "retry_safe: false", "proposal": "kind: proposal"}
_ALWAYS = {"state": "pending", "format": FORMAT}


class EntryFile:
    """An entry with its prose."""

    def __init__(self, entry: Entry, body: Body, front: str = "") -> None:
        self.entry = entry
        self.body = body
        self._front = front
        self._stored = _values(entry) if front else {}
        self.count()

    @classmethod
    def parse(cls, id: str, data: bytes, source: str) -> "EntryFile":
        text = files.decode(data, source)
        layout = _LAYOUT.match(text)
        if not layout:
            raise BadInput(f"{source}:1: an entry starts with YAML front matter between two `---` lines")
        entry = _read(id, layout[1], source, text.count("\n", 0, layout.start(1)) + 1)
        return cls(entry, Body(text[layout.end() :]), layout[1])

    @property
    def proposal_is_stale(self) -> bool:
        return self.entry.proposed_on not in (None, digest(self.body.facts.encode()))

    def error(self, key: str, message: str) -> BadInput:
        """With the key's line in the file as the gate last wrote it."""
        from fleet.yaml.typed import YamlDocument

        return YamlDocument(self._front, f"queue/{self.entry.id}.md", 2).error([key], message)

    def count(self) -> None:
        """Work out what the attempt lines add up to."""
        spent = self.body.spent
        self.entry.tried = spent[-1] if spent else None
        self.entry.fruitless = self.body.nights("fruitless") if spent else 0

    def render(self) -> bytes:
        """Raises BadInput sooner than give a file that could not be read again."""
        from gate.model.front_matter import rewrite

        old, new = self._stored, _values(self.entry)
        changes = {key: new.get(key) for key in _KEYS if new.get(key) != old.get(key)}
        owners = () if "reason" in old else ("why",)  # The gate gives no `why` without a reason.
        front = rewrite(self._front, changes, new, owners)
        data = f"---\n{front}---\n{str(self.body).rstrip()}\n".encode(errors="backslashreplace")
        source = f"{self.entry.id}.md"
        if len(data) > MAX_BYTES:
            raise BadInput(f"{source}: a write would take it past the limit of {MAX_BYTES:,} bytes; shorten its prose")
        try:
            _read(self.entry.id, front, source, 2)
        except BadInput as error:
            raise BadInput(f"{source} was left as it is, since it could not be read after the write: {error}") from None
        self._front, self._stored = front, new
        return data


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()


def seal(project: str, verify: str | None) -> str | None:
    """Stands for a hand-filed contract. A lens's cannot be changed."""
    return digest(f"{project}\0{verify}".encode(errors="replace")) if verify else None


def has_new_contract(entry: Entry) -> bool:
    """Whether what the desk last saw, red or green, was seen of another command or project."""
    return entry.judged is not None and entry.judged != seal(entry.project, entry.verify)


def _values(entry: Entry) -> dict[str, Any]:
    values = _ALWAYS | msgspec.to_builtins(entry)
    return {key: values[key] for key in _KEYS if key in values}


def _read(id: str, front: str, source: str, first_line: int) -> Entry:
    from fleet.yaml.typed import YamlDocument  # A listing that the cache answers needs no YAML.

    document = YamlDocument(front, source, first_line)
    if document.root is None:
        raise BadInput(f"{document.source}:1: its front matter is empty; give a project, a title and a verify")
    document.require_format(FORMAT)
    if flag := min(document.keys() & _FLAGS.keys(), default=None):  # As a key of the owner's own, it would do nothing.
        raise document.error([flag], f"that is a flag of `add`; in an entry's file, write `{_FLAGS[flag]}`")
    entry = Entry(id=id, **msgspec.structs.asdict(document.read(FrontMatter)))
    if entry.state == "review" and not entry.review:
        raise document.error(["state"], "only the desk puts work in review, when you `finish` it; write pending")
    try:
        entry.tidy()
    except ValueError as error:
        key, named, problem = str(error).partition(": ")
        raise document.error([key if named else "title"], problem or key) from None
    return entry
