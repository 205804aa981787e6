"""An entry's file: YAML front matter, then prose.

A write replaces only the keys that changed, so unknown keys, comments and the owner's spelling all stay.
"""

import re

# This is `hashlib.blake2b`. Importing hashlib also loads OpenSSL, which adds about 3 ms to every verb.
from _blake2 import blake2b
from typing import Any

import msgspec

from fleet import files
from fleet.errors import BadInput
from gate.model.body import Body
from gate.model.entry import FORMAT, ContractKind, Entry, FrontMatter

MAX_BYTES = 4 << 20
_FRONT_MATTER = re.compile(r"\s*?^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_KEYS = FrontMatter.__struct_encode_fields__
# These flags of `add` are easily typed into a file, where they would pass for the owner's own keys and do nothing.
_KEY_FOR_ADD_FLAG = {"lock": "locks", "no_retry": "retry_safe: false", "proposal": "kind: proposal"}
_ALWAYS_WRITTEN = {"state": "pending", "format": FORMAT}


class EntryFile:
    """An entry's fields and its prose, with the front matter's text as it was last read or written."""

    def __init__(self, entry: Entry, body: Body, front_text: str = "") -> None:
        self.entry = entry
        self.body = body
        self._front_text = front_text
        self._stored_values = _front_matter_values(entry) if front_text else {}
        self.count_tries()

    @classmethod
    def parse(cls, id: str, data: bytes, source: str) -> "EntryFile":
        """Read a file's bytes. Raises BadInput, naming `source` and a line, if they are no valid entry."""
        text = files.decode(data, source)
        match = _FRONT_MATTER.match(text)
        if not match:
            raise BadInput(f"{source}:1: an entry starts with YAML front matter between two `---` lines")
        front_text = match[1]
        first_line = text.count("\n", 0, match.start(1)) + 1
        entry = _parse_front_matter(id, front_text, source, first_line)
        return cls(entry, Body(text[match.end() :]), front_text)

    @property
    def proposal_is_stale(self) -> bool:
        """Whether the facts have changed since the proposal was written."""
        return self.entry.proposed_on not in (None, digest(self.body.facts.encode()))

    def error(self, key: str, message: str) -> BadInput:
        """Return an error that points at a key's line, in the file as the gate last wrote it."""
        from fleet.yaml.typed import YamlDocument  # A listing that the cache answers loads no YAML library.

        return YamlDocument(self._front_text, f"queue/{self.entry.id}.md", 2).error([key], message)

    def count_tries(self) -> None:
        """Set the entry's `tried` and `fruitless` from the Attempts section."""
        nights = self.body.spent_nights
        self.entry.tried = nights[-1] if nights else None
        self.entry.fruitless = self.body.count_nights("fruitless") if nights else 0

    def render(self) -> bytes:
        """Return the file's new bytes. Raises BadInput if they could not be read again."""
        from gate.model.front_matter import rewrite  # Only a write needs it, and it loads the YAML library.

        old_values = self._stored_values
        new_values = _front_matter_values(self.entry)
        changes = {key: new_values.get(key) for key in _KEYS if new_values.get(key) != old_values.get(key)}
        # The gate writes no `why` without a `reason`, so such a `why` is the owner's own text.
        owners_keys = () if "reason" in old_values else ("why",)
        front_text = rewrite(self._front_text, changes, new_values, owners_keys)
        data = f"---\n{front_text}---\n{str(self.body).rstrip()}\n".encode(errors="backslashreplace")
        source = f"{self.entry.id}.md"
        if len(data) > MAX_BYTES:
            raise BadInput(f"{source}: a write would take it past the limit of {MAX_BYTES:,} bytes; shorten its prose")
        try:
            _parse_front_matter(self.entry.id, front_text, source, first_line=2)
        except BadInput as error:
            raise BadInput(f"{source} was left as it is, since it could not be read after the write: {error}") from None
        self._front_text = front_text
        self._stored_values = new_values
        return data


def digest(data: bytes) -> str:
    """Return the short hash by which the gate recognises files, tokens and approvals. It is stored, so it is fixed."""
    return blake2b(data, digest_size=12).hexdigest()


def contract_digest(
    project: str, verify: str | None, kind: ContractKind | None = "verify", repeat_runs: int | None = None
) -> str | None:
    """Return the digest of a contract. A lens's contract cannot be changed, so it needs none.

    That of a plain `verify` leaves out the kind, as do the digests that earlier releases stored.
    """
    if kind == "repeat":
        return digest(f"{project}\0{verify}\0{kind}\0{repeat_runs}".encode(errors="replace"))
    if kind in ("new-test", "unverified", "run", "measure"):
        return digest(f"{project}\0{verify or ''}\0{kind}".encode(errors="replace"))
    return digest(f"{project}\0{verify}".encode(errors="replace")) if verify else None


def present_contract(entry: Entry) -> str | None:
    """Return the digest of the entry's contract as it stands."""
    return contract_digest(entry.project, entry.command, entry.contract, entry.repeat_runs)


def check_digest(check: str | None) -> str | None:
    """Return the digest of a project's `check`, by which a review remembers what it was judged with."""
    return digest(check.encode(errors="replace")) if check else None


def has_new_contract(entry: Entry) -> bool:
    """Whether the entry's contract, in any part, or its project has changed since the desk last judged it."""
    return entry.judged is not None and entry.judged != present_contract(entry)


def _front_matter_values(entry: Entry) -> dict[str, Any]:
    values = _ALWAYS_WRITTEN | msgspec.to_builtins(entry)
    return {key: values[key] for key in _KEYS if key in values}


def _parse_front_matter(id: str, text: str, source: str, first_line: int) -> Entry:
    from fleet.yaml.typed import YamlDocument  # A listing that the cache answers loads no YAML library.

    document = YamlDocument(text, source, first_line)
    if document.root is None:
        raise BadInput(f"{document.source}:1: its front matter is empty; give a project, a title and a verify")
    document.require_format(FORMAT)
    flags = document.keys() & _KEY_FOR_ADD_FLAG.keys()
    if flags:
        flag = min(flags)
        raise document.error([flag], f"that is a flag of `add`; in an entry's file, write `{_KEY_FOR_ADD_FLAG[flag]}`")
    front_matter = document.read(FrontMatter)
    entry = Entry(id=id, **msgspec.structs.asdict(front_matter))
    if entry.state == "review" and not entry.review:
        raise document.error(["state"], "only the desk puts work in review, when you `finish` it; write pending")
    try:
        entry.normalize()
    except ValueError as error:
        key, separator, problem = str(error).partition(": ")
        if not separator:  # Only the message about the title does not start with its key.
            raise document.error(["title"], str(error)) from None
        raise document.error([key], problem) from None
    return entry
