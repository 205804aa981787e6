"""Works out which renderers show a document to its readers, and which anchors they give it."""

import re
import unicodedata
from functools import lru_cache
from pathlib import PurePosixPath
from posixpath import basename
from typing import NamedTuple

from lenses.dead_anchor import slugs
from lenses.dead_anchor.outline import Outline, explicit_id
from lenses.dead_anchor.slugs import Renderer
from lenses.dead_path.paths import resolve
from lenses.dead_path.sites import DocSite
from lenses.view import CommitView

_OTHER_FORGES_FILES = (".gitlab-ci.yml", ".gitlab", ".gitea", ".forgejo", ".woodpecker", ".woodpecker.yml")
_UNKNOWN_READERS_FILES = (".obsidian", ".gitbook", ".gitbook.yaml")
# Words in a generator's config that change how it names headings.
_OWN_SLUGS = re.compile(
    r"slugify|slug_func|^\s*separator: *[\"']?_|auto_?(?:Heading)?_?ID|blackfriday|redcarpet|rdiscount|input: *kramdown"
    r"|^INHERIT:|^hooks:|rehype-?slug|anchors?: *\{|enumerate-headings|\[preprocessor\.(?!links|index|mermaid|toc)",
    re.IGNORECASE | re.MULTILINE,
)
_ATTRIBUTES = re.compile(r"\s*\{[:#. /][^{}]*\}\s*$")
_EMOJI_CODE = re.compile(r":[a-z0-9_+-]+:")
_INVISIBLE = re.compile("[\ufe0e\ufe0f\u200d]")


class Audience(NamedTuple):
    """The renderers under which a link is read. It works if it does under any of them."""

    renderers: tuple[Renderer, ...]
    site: DocSite | None = None
    on_forge: bool = True
    is_known: bool = True

    def anchors(self, outline: Outline) -> set[str]:
        """Return every anchor of the page, as `normalize` spells it."""
        titles = outline.titles
        if not self.on_forge:
            titles = [title for title in titles if not explicit_id(title)]
        # Renderers and their options differ over attributes, outer spaces, emoji codes and typographic dashes.
        bare = [_ATTRIBUTES.sub("", title).strip() for title in titles]
        typeset = [re.sub(r"-{2,3}", "\u2013", _EMOJI_CODE.sub("", title)) for title in bare]
        readings = {tuple(titles), tuple(bare), tuple(typeset), tuple(title.strip() for title in typeset)}
        anchors = set(outline.ids)
        for renderer in self.renderers:
            for reading in readings:
                anchors.update(renderer.anchors(reading))
        return {self.normalize(anchor) for anchor in anchors}

    def normalize(self, anchor: str) -> str:
        """Return the anchor without what makes no difference. A forge ignores case and its own prefix."""
        visible = anchor if anchor.isascii() else unicodedata.normalize("NFC", _INVISIBLE.sub("", anchor))
        return visible.lower().removeprefix("user-content-") if self.on_forge else visible

    def anchor_of(self, titles: list[str], index: int) -> str:
        """Return the anchor to write for one heading of a page."""
        if not self.site:
            return self.renderers[0].anchors(titles)[index]
        bare = [_ATTRIBUTES.sub("", title).strip() for title in titles]
        return explicit_id(titles[index]) or self.renderers[0].anchors(bare)[index]


def forge_audience(view: CommitView) -> Audience:
    """Return the audience of the documents outside any site, going by the forges' files in the commit."""
    if any(view.has(path) for path in _OTHER_FORGES_FILES):
        return Audience((slugs.GITHUB, *slugs.OLDER_FORGES))
    return Audience((slugs.GITHUB,))


def site_audience(view: CommitView, site: DocSite, file: str) -> Audience:
    """Return the audience of a site's page. A README, or any file of a site at the root, is read on the forge too."""
    config = view.content(view.symlinks.get(site.marker, site.marker))
    renderers = slugs.BY_GENERATOR.get(site.generator)
    if not renderers or ".vuepress" in site.marker or _sets_own_slugs(config):
        return Audience((slugs.GITHUB,), site, is_known=False)
    if not site.pages or basename(file).lower().startswith("readme"):
        return Audience((*renderers, slugs.GITHUB), site)
    return Audience(renderers, site, on_forge=False)


def has_unknown_reader(view: CommitView, file: str) -> bool:
    """Whether Obsidian, GitBook or Docsify shows the file. Each has its own anchors, and may need no site's config."""
    if any(view.has(path) for name in _UNKNOWN_READERS_FILES for path in _beside_or_above(file, name)):
        return True
    return any("$docsify" in view.text(path) for path in _beside_or_above(file, "index.html"))


def may_be_read_by_doxygen(view: CommitView, file: str) -> bool:
    """Whether the file lies below a Doxyfile. A README is written for the forge all the same."""
    is_readme = basename(file).lower().startswith("readme")
    return not is_readme and any(map(view.has, _beside_or_above(file, "Doxyfile")))


def _beside_or_above(file: str, name: str) -> list[str]:
    return [resolve(str(folder), name) for folder in PurePosixPath(file).parents]


@lru_cache(maxsize=16)
def _sets_own_slugs(config: bytes) -> bool:
    return bool(_OWN_SLUGS.search(config.decode(errors="replace")))
