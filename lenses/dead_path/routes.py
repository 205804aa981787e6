"""The addresses at which a site serves its files.

A route is a page's path without what generators drop from it: the extension, `index`, a date or an ordering number.
The rules are generous, since a route too many can hide a finding but never makes a false one.
"""

import re
from functools import cached_property
from posixpath import basename, dirname

from lenses.dead_path.extensions import PAGE_SOURCES
from lenses.dead_path.paths import is_within, resolve, top_folder
from lenses.dead_path.sites import DocSite
from lenses.view import CommitView

# With the language code that may come before it, as in `a.fr.md`.
_PAGE_EXTENSION = re.compile(
    r"(\.[a-z]{2}(-\w{2,4})?)?\.(md|mdx|markdown|rst|ipynb|qmd|rmd|adoc|html?)$", re.IGNORECASE
)
_INDEX_PAGE = re.compile(r"(^|/)(_?index|readme)$", re.IGNORECASE)
_ORDERING_PREFIX = re.compile(r"(^|/)(\d{4}-\d\d-\d\d-|\d+[-_.](?=\D))")
_DATE_FOLDERS = re.compile(r"\d{4}/\d\d/\d\d/")
_IN_COLLECTION_OR_BLOG = re.compile(r"(^|/)(_\w+|posts|blog)/")
_ADDRESS_IN_FRONT_MATTER = re.compile(
    r"^(?:permalink|slug|url|id|aliases|redirect_from) *[:=](.*(?:\n[ \t]*- .*)*)", re.MULTILINE
)
_COLLECTIONS_DIR = re.compile(r"""^collections_dir *[:=] *["']?([\w./-]+)""", re.MULTILINE)
_GENERATED_NAMES = ("feed.xml", "index.xml", "atom.xml", "rss.xml", "sitemap.xml", "robots.txt", "llms.txt", "404")
_GENERATED_SECTIONS = {"Hugo": ("tags", "categories"), "mdBook": ("print",)}
_STATIC_FOLDERS = ("static", "public", "assets", ".vuepress/public")
_MAX_PREFIX_PARTS = 2  # The site's base URL, a language or a version may come first in an absolute link.
_FRONT_MATTER_BYTES = 2000


class SiteRoutes:
    """Answers whether one site serves something at the `path` that its page `file` links to."""

    def __init__(self, view: CommitView, site: DocSite) -> None:
        self._view = view
        self.site = site

    def finds_source_elsewhere(self, file: str, path: str) -> bool:
        """Whether the generator has another place to look for the Markdown file that a relative link names."""
        site = self.site
        target = resolve(dirname(file), path)
        if site.generator in ("Docusaurus", "Docsify", "Hugo") and self._view.has(resolve(site.pages, path)):
            return True
        if site.generator == "Hugo":
            return self.serves(file, path)
        pages_at_route = self._pages_by_route.get(_route_of(target), [])
        if site.generator == "mdBook" and basename(target) == "index.md":
            return bool(pages_at_route)
        return any(_strip_extension(page) == _strip_extension(target) for page in pages_at_route)

    def serves(self, file: str, path: str) -> bool:
        """Whether the built site may have a page or a file at this address."""
        if path.startswith("/"):
            address = path.strip("/")
            targets = self._absolute_targets(address)
        else:
            address = re.sub(r"^(\.\.?/)+", "", path)
            targets = self._relative_targets(file, path, address)
        if any(self._has_file_or_route(target) for target in targets):
            return True
        likeliest = targets[:2]
        if any(self._view.patterns.ignored(target) for target in likeliest if not target.startswith("..")):
            return True
        name = _route_name(address)
        if name in _GENERATED_NAMES or self._is_generated(_route_of(address)):
            return True
        return name in self._names_served_anywhere

    def needs_md_extension(self, file: str, path: str) -> bool:
        """Whether the link fails only for lack of its `.md`.

        MkDocs leaves such a link alone. It serves `a.md` as `a/`, so a browser starts one folder too deep.
        """
        site = self.site
        served_folder = file[: -len(".md")]
        has_other_address = "/posts/" in file or "." in basename(file)[: -len(".md")]
        if not site.serves_pages_as_folders or path.startswith("/") or has_other_address:
            return False
        if _INDEX_PAGE.search(served_folder) or f"{resolve(dirname(file), path)}.md" not in self._view.files:
            return False
        reached = resolve(served_folder, path)
        name_in_config = reached.removeprefix(f"{site.pages}/") + ".md"
        is_redirected = name_in_config in self._view.text(site.marker)
        return not (self._has_file_or_route(reached) or is_redirected)

    def resolves_tag(self, path: str) -> bool:
        """Whether a link tag finds `path` further down: by its name, in a language's folder or in `collections_dir`."""
        if self.site.generator == "Jekyll":
            collections = _COLLECTIONS_DIR.findall(self._view.text(self.site.marker))
            return any(self._view.has(resolve(self.site.pages, f"{folder}/{path}")) for folder in collections)
        without_leading_dots = re.sub(r"^(\.{0,2}(/|$))+", "", path)
        route = _route_of(without_leading_dots.rstrip("/"))
        return not route or self._is_generated(route) or route in self._route_endings

    def has_name(self, path: str) -> bool:
        """Whether any file of the site, in whatever folder, has the name that `path` ends in."""
        return _route_name(path) in self._names

    def _absolute_targets(self, address: str) -> list[str]:
        """Return the paths that an address from the site's root may be served from, the likeliest first."""
        site = self.site
        static_folders = [resolve(site.home, name) for name in _STATIC_FOLDERS]
        roots = [site.pages, site.home, *static_folders, resolve(site.pages, "public")]
        parts = address.split("/")
        targets = []
        for skipped in range(min(_MAX_PREFIX_PARTS + 1, len(parts))):
            rest = "/".join(parts[skipped:])
            targets += [resolve(root, rest) for root in roots]
        return targets

    def _relative_targets(self, file: str, path: str, address: str) -> list[str]:
        """Return the paths that a relative link may be served from. `address` is `path` without its leading dots."""
        site = self.site
        # A page is served as a file in its folder, or as a folder of its own.
        starts = (dirname(file), _strip_extension(file), site.pages)
        targets = [resolve(start, path) for start in starts]
        if site.generator not in ("Jekyll", "MkDocs", "mdBook"):
            targets += [resolve(resolve(site.home, name), address) for name in _STATIC_FOLDERS]
        return targets

    def _has_file_or_route(self, target: str) -> bool:
        return self._view.has(target) or _route_of(target) in self._pages_by_route

    def _is_generated(self, route: str) -> bool:
        return top_folder(route) in _GENERATED_SECTIONS.get(self.site.generator, ())

    @cached_property
    def _route_endings(self) -> set[str]:
        """Every way to end the route of a page or a section: `a/b/c`, `b/c` and `c`."""
        sections = [_route_of(folder) for folder in self._view.folders if is_within(folder, self.site.pages)]
        endings: set[str] = set()
        for route in (*self._pages_by_route, *sections):
            parts = route.split("/")
            endings.update("/".join(parts[start:]) for start in range(len(parts)))
        return endings

    @cached_property
    def _names(self) -> set[str]:
        return {_route_name(path) for path in self._view.files if is_within(path, self.site.pages)}

    @cached_property
    def _pages_by_route(self) -> dict[str, list[str]]:
        pages: dict[str, list[str]] = {}
        for path in self._view.files:
            if path.lower().endswith(PAGE_SOURCES) and is_within(path, self.site.pages):
                pages.setdefault(_route_of(path), []).append(path)
        return pages

    @cached_property
    def _names_served_anywhere(self) -> set[str]:
        """The last part of each address that front matter, a date or a collection decides, and not the file's path."""
        pages = [page for pages_at_route in self._pages_by_route.values() for page in pages_at_route]
        names = {_route_name(page) for page in pages if _IN_COLLECTION_OR_BLOG.search(page)}
        for _, data in self._view.read(pages):
            if not isinstance(data, bytes):
                continue
            head = data[:_FRONT_MATTER_BYTES].decode("utf-8-sig", "replace")
            if head.startswith(("---", "+++")):
                for value in _ADDRESS_IN_FRONT_MATTER.findall(head):
                    names.update(_route_name(address) for address in re.findall(r"[\w/][\w./-]*", value))
        return names


def _strip_extension(path: str) -> str:
    return _PAGE_EXTENSION.sub("", path)


def _route_of(path: str) -> str:
    route = _INDEX_PAGE.sub("", _strip_extension(path))
    route = _DATE_FOLDERS.sub("", route)
    return _ORDERING_PREFIX.sub(r"\1", route).lower()


def _route_name(path: str) -> str:
    """Return the last part of the route of `path`."""
    return basename(_route_of(path.rstrip("/")))
