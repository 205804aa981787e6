"""A document as one commit has it, and the links that a piece of work gave it."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from lenses.dead_path import documents
from lenses.dead_path.judge import LinkJudge
from lenses.dead_path.reference import NOT_A_PATH, DocReference
from lenses.dead_path.web_links import find_web_urls
from lenses.model import Finding
from lenses.view import CommitView

# The scheme, `//` or `#` that makes the parsers pass over a destination. One as long as an inline image is left alone.
_NO_PATH_START = rb"""\s{0,80}["'<]?([A-Za-z][A-Za-z0-9+.-]{0,30}:|//|#)(?=[^\s"')>]{0,400}(?:[\s"')>]|\Z))"""
_NO_PATH_IN_MARKDOWN = re.compile(rb"(?:\][(:]|=)" + _NO_PATH_START)
_NO_PATH_IN_RST = re.compile(rb"(?:<|: )" + _NO_PATH_START)


class DocumentVersion:
    """A document as one commit has it, parsed."""

    def __init__(self, view: CommitView, file: str) -> None:
        self.view = view
        self.file = file
        self.is_rst = file.lower().endswith(".rst")
        self.data = view.content(file)
        self.text = view.text(file)
        self.document = documents.parser_for(file)(self.data)
        self.references = self.document.references
        self.judge = LinkJudge(view)

    def target(self, reference: DocReference) -> str:
        """Return the path from the repository's root that the reference names."""
        return self.judge.form_of(self.file, reference).target(reference.path)

    def text_without_destinations(self) -> str:
        """Return the text with each reference's destination overwritten by underscores."""
        data = bytearray(self.data)
        for reference in self.references:
            data[reference.start : reference.end] = b"_" * (reference.end - reference.start)
        return data.decode(errors="surrogateescape")

    @cached_property
    def addresses(self) -> Counter[str]:
        """The destinations that a scan passes over: URLs, and anchors in the same page.

        The parser finds them in a copy of the document in which they look like paths.
        """
        masked = bytearray(self.data)
        pattern = _NO_PATH_IN_RST if self.is_rst else _NO_PATH_IN_MARKDOWN
        for match in pattern.finditer(self.data):
            masked[match.start(1) : match.end(1)] = b"x" * len(match[1])
        references = documents.parser_for(self.file)(bytes(masked)).references
        written = [os.fsdecode(self.data[reference.start : reference.end]) for reference in references]
        linked = Counter(url for url in written if NOT_A_PATH.match(url))
        return linked | find_web_urls(self.text)


class DocumentChange:
    """One document before and after the work that made the findings `gone` vanish from it."""

    def __init__(self, before: CommitView, after: CommitView, gone: Sequence[Finding]) -> None:
        self.file = gone[0].file
        self.gone = gone
        self.old = DocumentVersion(before, self.file)
        self.new = DocumentVersion(after, self.file)
        self.subjects = {finding.subject for finding in gone}
        self.repair_paths = {finding.subject: finding.repair.path for finding in gone if finding.repair}
        self.dead = [reference for reference in self.old.references if reference.written in self.subjects]

    @cached_property
    def kept_or_added(self) -> list[DocReference]:
        """The references that were dead and are still written, and those that the work added."""
        unrelated = Counter(reference.written for reference in self.old.references)
        references = []
        for reference in self.new.references:
            if reference.written in self.subjects or unrelated[reference.written] <= 0:
                references.append(reference)
            unrelated[reference.written] -= 1
        return references

    @cached_property
    def added_addresses(self) -> list[str]:
        """The URLs and anchors that the work added."""
        return list(self.new.addresses - self.old.addresses)
