"""The addresses at which a site serves its files. Generous: a route too many costs a finding, never a false one."""

import re
from functools import cached_property
from posixpath import basename, dirname

from lenses.dead_path.reference import join, within
from lenses.dead_path.sites import Site
from lenses.view import CommitView

SOURCES = (".md", ".mdx", ".markdown", ".rst", ".ipynb", ".qmd", ".rmd", ".adoc", ".html")

_EXTENSION = re.compile(r"(\.[a-z]{2}(-\w{2,4})?)?\.(md|mdx|markdown|rst|ipynb|qmd|rmd|adoc|html?)$", re.IGNORECASE)
_INDEX = re.compile(r"(^|/)(_?index|readme)$", re.IGNORECASE)
_ORDERING = re.compile(r"(^|/)(\d{4}-\d\d-\d\d-|\d+[-_.](?=\D))")
_DATE = re.compile(r"\d{4}/\d\d/\d\d/")
_DECLARED = re.compile(r"^(?:permalink|slug|url|id|aliases|redirect_from) *[:=](.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_ALWAYS_MADE = ("feed.xml", "index.xml", "atom.xml", "rss.xml", "sitemap.xml", "robots.txt", "llms.txt", "404")
_MADE_BY = {"Hugo": ("tags", "categories"), "mdBook": ("print",)}
_COLLECTIONS = re.compile(r"""^collections_dir *[:=] *["']?([\w./-]+)""", re.MULTILINE)
_STATIC = ("static", "public", "assets", ".vuepress/public")


class Routes:
    def __init__(self, view: CommitView, site: Site) -> None:
        self._view = view
        self._site = site

    def serves_source(self, file: str, path: str) -> bool:
        """For a relative link to a Markdown file: whether the generator has another place to look for it."""
        site, target = self._site, join(dirname(file), path)
        if site.generator in ("Docusaurus", "Docsify", "Hugo") and self._view.has(join(site.pages, path)):
            return True
        if site.generator == "mdBook" and basename(target) == "index.md":
            return bool(self._namesakes(target))
        if site.generator == "Hugo":
            return self.serves(file, path)
        return any(_EXTENSION.sub("", other) == _EXTENSION.sub("", target) for other in self._namesakes(target))

    def serves(self, file: str, path: str) -> bool:
        site = self._site
        if path.startswith("/"):
            # The site's base URL, a language or a version may come first.
            parts = path.strip("/").split("/")
            tails = ["/".join(parts[skip:]) for skip in range(min(3, len(parts)))]
            roots = (site.pages, site.home, *(join(site.home, name) for name in _STATIC), join(site.pages, "public"))
            targets = [join(root, tail) for tail in tails for root in roots]
        else:
            # A page is served as a file in its folder, or as a folder of its own.
            tails = [re.sub(r"^(\.\.?/)+", "", path)]
            targets = [join(base, path) for base in (dirname(file), _EXTENSION.sub("", file), site.pages)]
            if site.generator not in ("Jekyll", "MkDocs", "mdBook"):
                targets += [join(join(site.home, name), tails[0]) for name in _STATIC]
        if any(self._view.has(target) or _route(target) in self._routes for target in targets):
            return True
        if any(self._view.patterns.ignored(target) for target in targets[:2] if not target.startswith("..")):
            return True
        name = basename(_route(tails[0].rstrip("/")))
        return name in _ALWAYS_MADE or self._is_made(_route(tails[0])) or name in self._placed_freely

    def misses_by_a_level(self, file: str, path: str) -> bool:
        """A link that lacks its `.md`: MkDocs leaves it alone, and a browser starts one folder deeper."""
        if not self._site.page_folders or path.startswith("/") or "/posts/" in file or "." in basename(file)[:-3]:
            return False
        if _INDEX.search(file[:-3]) or f"{join(dirname(file), path)}.md" not in self._view.files:
            return False
        reached = join(file[:-3], path)
        config = self._view.text(self._site.marker)
        redirected = f"{reached.removeprefix(f'{self._site.pages}/')}.md" in config
        return not (self._view.has(reached) or _route(reached) in self._routes or redirected)

    def resolves_tag(self, path: str) -> bool:
        """Whether a link tag finds `path` further down: by its name, in a language's folder or in `collections_dir`."""
        if self._site.generator == "Jekyll":
            collections = _COLLECTIONS.findall(self._view.text(self._site.marker))
            return any(self._view.has(join(self._site.pages, f"{folder}/{path}")) for folder in collections)
        route = _route(re.sub(r"^(\.{0,2}(/|$))+", "", path).rstrip("/"))
        return not route or self._is_made(route) or route in self._tails

    def _is_made(self, route: str) -> bool:
        return route.partition("/")[0] in _MADE_BY.get(self._site.generator, ())

    @cached_property
    def _tails(self) -> set[str]:
        """Every way to end the route of a page or a section."""
        sections = (_route(folder) for folder in self._view.folders if within(folder, self._site.pages))
        return {route.split("/", at)[-1] for route in (*self._routes, *sections) for at in range(route.count("/") + 1)}

    def has_name(self, path: str) -> bool:
        return basename(_route(path.rstrip("/"))) in self._names

    @cached_property
    def _names(self) -> set[str]:
        return {basename(_route(path)) for path in self._view.files if within(path, self._site.pages)}

    def _namesakes(self, target: str) -> list[str]:
        return self._routes.get(_route(target), [])

    @cached_property
    def _routes(self) -> dict[str, list[str]]:
        routes: dict[str, list[str]] = {}
        for path in self._view.files:
            if path.lower().endswith(SOURCES) and within(path, self._site.pages):
                routes.setdefault(_route(path), []).append(path)
        return routes

    @cached_property
    def _placed_freely(self) -> set[str]:
        """The last part of each address that front matter, a date or a collection decides."""
        pages = [path for paths in self._routes.values() for path in paths]
        names = {basename(_route(path)) for path in pages if re.search(r"(^|/)(_\w+|posts|blog)/", path)}
        for _, data in self._view.read(pages):
            start = data[:2000].decode("utf-8-sig", "replace") if isinstance(data, bytes) else ""
            if start.startswith(("---", "+++")):
                for value in _DECLARED.findall(start):
                    names.update(basename(_route(word.rstrip("/"))) for word in re.findall(r"[\w/][\w./-]*", value))
        return names


def _route(path: str) -> str:
    return _ORDERING.sub(r"\1", _DATE.sub("", _INDEX.sub("", _EXTENSION.sub("", path)))).lower()
