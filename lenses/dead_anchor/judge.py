"""Decides whether the fragment of a link names an anchor of its page, going by the commit alone."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from fleet.errors import BadInput
from lenses.dead_anchor import slugs
from lenses.dead_anchor.audience import (
    Audience,
    forge_audience,
    has_unknown_reader,
    may_be_read_by_doxygen,
    site_audience,
)
from lenses.dead_anchor.outline import Outline, included_names, may_add_headings, read_outline
from lenses.dead_path.copies import Copies
from lenses.dead_path.exempt import is_placeholder
from lenses.dead_path.extensions import MARKDOWN
from lenses.dead_path.paths import resolve
from lenses.dead_path.reference import Document
from lenses.dead_path.sites import DocSite, DocSites
from lenses.view import CommitView, UnreadableFile

# The top of a page, a line, a footnote, a forge's or a theme's own anchor, a text search, or a script's route.
_NO_HEADING = re.compile(
    r"(?i:_?|_?top|readme|start-of-content|[\w-]+-ov-file)$|L\d+(?:C\d+)?(?:-L?\d+(?:C\d+)?)?$"
    r"|(?:user-content-)?fn(?:ref)?[-:\d]|__|.*:~:|[/!?#]"
)
# All Contributors links each badge that has no page to `#KIND-LOGIN`, which is meant to lead nowhere.
_CONTRIBUTORS_LIST = re.compile(r"ALL-CONTRIBUTORS-LIST:START.*?ALL-CONTRIBUTORS-LIST:END", re.DOTALL)
_BITBUCKET_PREFIX = "markdown-header-"
_OLD_VITEPRESS = re.compile(r'"vitepress": *"[~^]?[01]\.')
# A number or an issue, a link that is meant to do nothing, a symbol of rustdoc or JSDoc, or a route.
_MAY_BE_NO_HEADING = re.compile(
    r"^(?:(?:issue|issuecomment|discussion|pr|gh)?[-_]?r?\d+|void|none|null)$"
    r"|^(?:(?:\w*method|variant)\.|module_|\w+\+\w)|[=/:]"
)
_HEADING_LINE = re.compile(r"^[ \t>]*#+(.+)|^\((.+)\)=|^ *:(?:name|label): (.+)|^title *[:=](.+)", re.MULTILINE)


class AnchorLink(NamedTuple):
    """A link with a fragment, and the Markdown file that it leads to."""

    file: str
    target: str
    fragment: str
    audience: Audience


class AnchorJudge:
    """Judges the links of one commit."""

    def __init__(self, view: CommitView) -> None:
        self._view = view
        self._copies = Copies(view)
        self._outlines: dict[str, Outline | None] = {}
        self._audiences: dict[str, Audience] = {}
        self._site_extras: dict[str, tuple[bool, set[str]]] = {}
        self._contributor_lists: dict[str, str] = {}
        self._anchors: dict[tuple[str, Audience], set[str]] = {}

    def load(self, paths: Iterable[str]) -> None:
        """Read these documents through the cache, which keeps only those of the last call."""
        for path, outline in self._view.parsed(paths, read_outline, Outline).items():
            self._outlines[path] = outline if isinstance(outline, Outline) else None

    def outline(self, path: str) -> Outline | None:
        """Return the outline of a document, or None if it cannot be read."""
        if path not in self._outlines:
            self._outlines[path] = None
            with suppress(UnreadableFile, BadInput):
                self._outlines[path] = read_outline(self._view.content(path))
        return self._outlines[path]

    def follow(self, file: str, url: str) -> AnchorLink | None:
        """Return where a link in `file` leads. None unless it is meant for a heading of one Markdown file."""
        address, _, fragment = url.partition("#")
        if _NO_HEADING.match(fragment) or is_placeholder(fragment) or "plain=1" in address:
            return None
        audience = self._audience_of(file)
        path = address.partition("?")[0]
        target = self._find_page(file, path, audience.site) if path else file
        if target is None:
            return None
        if self._sites.site_of(target) != audience.site:
            audience = self._forge  # Only there does a link lead into a site's sources, or out of them.
        return AnchorLink(file, target, fragment, audience)

    def works(self, link: AnchorLink) -> bool:
        """Whether the page itself has the anchor."""
        outline = self.outline(link.target)
        if outline is None:
            return False
        key = (link.target, link.audience)
        if key not in self._anchors:
            self._anchors[key] = link.audience.anchors(outline)
        return link.audience.normalize(link.fragment) in self._anchors[key]

    def is_excused(self, link: AnchorLink) -> bool:
        """Whether the anchor is a tool's filler, or may be one that a site makes in a way that we do not follow."""
        outline = self.outline(link.target)
        if outline is None or self._is_contributor_badge(link):
            return True
        if not link.audience.site:
            return False
        if link.target not in self._site_extras:
            self._site_extras[link.target] = _read_site_extras(self._view.text(link.target))
        may_have_any, written = self._site_extras[link.target]
        wanted = slugs.letters_of(link.fragment)
        parsed = {slugs.letters_of(name) for name in (*outline.titles, *outline.ids)}
        if may_have_any or wanted in written - parsed:
            return True
        first_of_its_name = slugs.letters_of(re.sub(r"[-_]\d+$", "", link.fragment))
        return not link.audience.is_known and not parsed.isdisjoint({wanted, first_of_its_name})

    def find_lasting_doubt(self, link: AnchorLink, document: Document) -> str | None:
        """Return why a link that fails may work after all, or is not to be mended here, as a clause."""
        view = self._view
        site = link.audience.site
        is_for_a_site = document.page or link.file.lower().endswith(".mdx")
        is_for_another_reader = link.fragment.startswith(_BITBUCKET_PREFIX) or has_unknown_reader(view, link.file)
        if not link.audience.is_known or (is_for_a_site and not site) or is_for_another_reader:
            return "its renderer is not known"
        if document.generated or view.patterns.marked(link.file, "linguist-generated"):
            return "this file is generated, so the fault is in its source"
        if self._copies.is_made_from_another(link.file):
            return "this file is made from another README, so the fault is in that"
        if self._may_be_a_part(link.file):
            return "this file may be read as a part of another page"
        if not site and self._works_under_another_renderer(link):
            return "it works under another renderer"
        if site and site.generator == "VitePress" and self._works_once_slugged(link, site):
            return "it works from VitePress 2 on"
        return None

    def find_doubt_if_never_worked(self, link: AnchorLink) -> str | None:
        """Return why a link may work although no version of its page had the heading, as a clause."""
        site = link.audience.site
        if _MAY_BE_NO_HEADING.search(link.fragment):
            return "it may not mean a heading"
        if site and site.generator in ("Sphinx", "Jekyll", "Hugo") and not self._has_near_heading(link):
            return "the site's layout or another page may define it"
        if link.target == link.file and may_be_read_by_doxygen(self._view, link.file):
            return "Doxygen may take it for a symbol, or for a label on another page"
        if link.target == link.file and self._is_in_a_neighbour(link):
            return "a file beside it has, and the two may be read as one"
        return None

    def _is_contributor_badge(self, link: AnchorLink) -> bool:
        if link.target != link.file:
            return False
        if link.file not in self._contributor_lists:
            self._contributor_lists[link.file] = "".join(_CONTRIBUTORS_LIST.findall(self._view.text(link.file)))
        return f"#{link.fragment}" in self._contributor_lists[link.file]

    def _has_near_heading(self, link: AnchorLink) -> bool:
        outline = self.outline(link.target)
        titles = outline.titles if outline else []
        return slugs.letters_of(link.fragment) in map(slugs.letters_of, titles)

    def _works_under_another_renderer(self, link: AnchorLink) -> bool:
        """Whether the link suits a forge that the project may be on, or the site that holds its target."""
        site = self._sites.site_of(link.target) or self._sites.site_of(link.file)
        if site:
            on_site = link._replace(audience=site_audience(self._view, site, link.target))
            if self.works(on_site) or self.is_excused(on_site):
                return True
        on_older_forge = link._replace(audience=Audience(slugs.OLDER_FORGES))
        return not self._view.has(".github") and self.works(on_older_forge)

    def _works_once_slugged(self, link: AnchorLink, site: DocSite) -> bool:
        """Whether the link works in VitePress 2, which slugs fragments too. Not if the site asks for an older one."""
        manifests = [self._view.text(resolve(folder, "package.json")) for folder in (site.home, "")]
        if any(_OLD_VITEPRESS.search(manifest) for manifest in manifests):
            return False
        return self.works(link._replace(fragment=link.audience.renderers[0].slug(link.fragment)))

    def _may_be_a_part(self, file: str) -> bool:
        name = basename(file)
        if name.lower().startswith("readme"):
            return False  # People read it where it lies.
        return name in self._included_names or (name.startswith("_") and not name.startswith("_index."))

    def _is_in_a_neighbour(self, link: AnchorLink) -> bool:
        """Whether a document in the same folder has the anchor, outside a site, as the chapters of a book do."""
        if link.audience.site or basename(link.file).lower().startswith("readme"):
            return False
        neighbours = [path for path in self._documents if dirname(path) == dirname(link.file)]
        return any(self.works(link._replace(target=path)) for path in neighbours)

    def _find_page(self, file: str, path: str, site: DocSite | None) -> str | None:
        """Return the one Markdown file that is shown at `path`."""
        view = self._view
        target = resolve(dirname(file), path)
        if site and not path.lower().endswith(MARKDOWN):
            route = path.removesuffix(".html")
            starts = [site.pages] if path.startswith("/") else [dirname(file), splitext(file)[0]]
            routes = [resolve(start, route.lstrip("/")) for start in starts]
            endings = (".md", ".mdx", "/index.md", "/_index.md")
            candidates = {route + ending for route in routes for ending in endings}
        elif target in view.folders:
            # At the root, a forge prefers the README in `.github`.
            is_shadowed = not target and view.has(".github/README.md")
            candidates = set() if is_shadowed else {resolve(target, "README.md")}
        else:
            candidates = {target}
        pages = candidates & self._documents
        return pages.pop() if len(pages) == 1 else None

    def _audience_of(self, file: str) -> Audience:
        if file not in self._audiences:
            site = self._sites.site_of(file)
            self._audiences[file] = site_audience(self._view, site, file) if site else self._forge
        return self._audiences[file]

    @cached_property
    def _forge(self) -> Audience:
        return forge_audience(self._view)

    @cached_property
    def _sites(self) -> DocSites:
        return DocSites(self._view)

    @cached_property
    def _documents(self) -> set[str]:
        return {path for path, file in self._view.files.items() if path.lower().endswith(MARKDOWN) and file.regular}

    @cached_property
    def _included_names(self) -> set[str]:
        names = self._view.parsed(self._documents, _read_included_names, list[str])
        return {name for found in names.values() if isinstance(found, list) for name in found}


def _read_site_extras(text: str) -> tuple[bool, set[str]]:
    """Return whether a site may add headings to the page, and the letters of each line that looks like one.

    Generators find headings where CommonMark sees none, as in a directive or without a space after the `#`.
    """
    written = {slugs.letters_of("".join(groups)) for groups in _HEADING_LINE.findall(text)}
    return may_add_headings(text), written


def _read_included_names(data: bytes) -> list[str]:
    return included_names(data.decode(errors="replace"))
