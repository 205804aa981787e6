"""Finds the folders that a site generator publishes, going by the files that mark one, such as `mkdocs.yml`."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import dirname
from typing import NamedTuple

from lenses.dead_path.paths import is_within, resolve
from lenses.view import CommitView


class DocSite(NamedTuple):
    """One folder of documents that a generator publishes, and what its config says about links."""

    generator: str
    marker: str  # The file that shows which generator it is: mostly its config.
    home: str  # The folder that the generator is run in.
    pages: str  # The folder of the documents.
    links_by_file: bool = True  # A relative link to a Markdown file means that file.
    routes_are_known: bool = True  # We know its routes well enough to doubt a link that fits none.
    adds_pages: bool = False  # The build makes pages that have no source.
    links_by_name: bool = False  # A plugin finds a file by its name alone.
    serves_pages_as_folders: bool = False  # It is certain that `a.md` is served as `a/`.


_OTHER_GENERATOR = "a site generator"
_MARKERS_BY_GENERATOR = {
    "MkDocs": r"(mkdocs|properdocs)[\w.-]*\.ya?ml|zensical\.toml",
    "Sphinx": r"conf\.py|_toc\.yml|myst\.yml",
    "Hugo": r"hugo\.(toml|ya?ml|json)|config\.(toml|ya?ml)|config/_default/[^/]+",
    "Jekyll": r"_config\.(ya?ml|toml)|_(layouts|posts)/[^/]+",
    "mdBook": r"book\.toml",
    "Docusaurus": r"docusaurus\.config\.\w+",
    "VitePress": r"\.v(ite|ue)press/config[^/]*(/index\.\w+)?",
    "Docsify": r"_sidebar\.md|_navbar\.md|_coverpage\.md|\.nojekyll",
    _OTHER_GENERATOR: r"(astro|next|nuxt|eleventy|rspress|svelte)\.config\.\w+|gatsby-config\.\w+|\.eleventy\.js"
    r"|(mint|docs|docfx|book)\.json|_(quarto|pkgdown|bookdown)\.yml|retype\.yml|pelicanconf\.py|make\.jl",
}
_GENERATORS_WITH_KNOWN_ROUTES = ("MkDocs", "mdBook", "Hugo", "Jekyll", "Docusaurus", "VitePress")

# One pattern for all markers, in which the name of the group that matched gives the generator.
_GENERATOR_BY_GROUP = {f"generator{index}": name for index, name in enumerate(_MARKERS_BY_GENERATOR)}
_MARKER_GROUPS = [f"(?P<{group}>{_MARKERS_BY_GENERATOR[name]})" for group, name in _GENERATOR_BY_GROUP.items()]
_MARKER = re.compile(f"(?:^|/)(?:{'|'.join(_MARKER_GROUPS)})$")
# A quicker search, which rules out most paths.
_MAY_BE_MARKER = re.compile(r"conf|_layouts/|_posts/|\.(?:toml|ya?ml|json|jl|nojekyll|eleventy\.js)$|_\w+\.md$")

# Words in a generator's config that show how it builds the site.
ADDS_PAGES = re.compile(
    r"gen[-_]files|api-?autonav|monorepo|multirepo|mkapi|mkdoxy|^hooks:|^INHERIT: (?!mkdocs)"
    r"|autosummary|autoapi|apidoc|autodoc2"
    r"|gallery|typedoc|openapi|remote-content|rewrites|module\.(imports|mounts)|^\s*mounts:|shutil|subprocess"
    r"|write_text|builder-inited|exhale",
    re.MULTILINE,
)
_LINKS_BY_NAME = re.compile(r"autolinks|ezlinks|roamlinks|obsidian|easylinks|pub-")
_MAY_CHANGE_ADDRESSES = re.compile(r"use_directory_urls|^INHERIT: (?!mkdocs)|^hooks:|\boffline\b", re.MULTILINE)


class DocSites:
    """The sites of one commit."""

    def __init__(self, view: CommitView) -> None:
        self._view = view
        self._markers_by_home_and_generator: dict[tuple[str, str], list[str]] = {}
        for path in view.files:
            if not _MAY_BE_MARKER.search(path):
                continue
            last_three_parts = len(dirname(dirname(dirname(path))))  # No marker has more.
            marker = _MARKER.search(path, last_three_parts)
            if marker:
                home = path[: marker.start()]
                generator = _GENERATOR_BY_GROUP[str(marker.lastgroup)]
                self._markers_by_home_and_generator.setdefault((home, generator), []).append(path)

    def site_of(self, file: str) -> DocSite | None:
        """Return the innermost site that publishes `file`."""
        for site in self._innermost_first:
            if is_within(file, site.pages):
                return site
        return None

    @cached_property
    def _innermost_first(self) -> list[DocSite]:
        """Every site. Of two that publish one folder, that of a generator that we know by name comes first."""
        sites: list[DocSite] = []
        for (home, generator), markers in self._markers_by_home_and_generator.items():
            sites += self._read_sites(home, generator, markers)
        return sorted(sites, key=lambda site: (-len(site.pages), not site.links_by_file, site.marker))

    def _read_sites(self, home: str, generator: str, markers: list[str]) -> Iterator[DocSite]:
        """Yield a site for each folder that the generator in `home` publishes."""
        view = self._view
        # Many programs have a `config.toml` or a `.nojekyll`, so those need a second sign.
        if generator == "Hugo" and resolve(home, "content") not in view.folders and "hugo." not in markers[0]:
            return
        if markers[0].endswith(".nojekyll") and "docsify" not in view.text(resolve(home, "index.html")):
            markers = markers[1:]
        is_mkdocs = generator == "MkDocs"
        if not is_mkdocs:  # Only MkDocs has a config for each of several sites side by side.
            markers = markers[:1]
        configs = {marker: view.text(view.symlinks.get(marker, marker)) for marker in markers}
        all_configs = "\n".join(configs.values())
        for marker, config in configs.items():
            for folder in _page_folders(generator, config, home):
                pages = view.symlinks.get(folder, folder)
                if pages in view.folders:
                    yield DocSite(
                        generator=generator,
                        marker=marker,
                        home=home,
                        pages=pages,
                        links_by_file=generator != _OTHER_GENERATOR,
                        routes_are_known=generator in _GENERATORS_WITH_KNOWN_ROUTES,
                        adds_pages=bool(ADDS_PAGES.search(all_configs)),
                        links_by_name=is_mkdocs and bool(_LINKS_BY_NAME.search(all_configs)),
                        serves_pages_as_folders=is_mkdocs and not _MAY_CHANGE_ADDRESSES.search(all_configs),
                    )


def _page_folders(generator: str, config: str, home: str) -> list[str]:
    """Return the folders that the generator may read its pages from: those in its config, and its defaults."""

    def values_of(key: str) -> list[str]:
        return re.findall(rf"""\b{key}["']?[ \t]*[:=][ \t]*["']?([\w./-]+)""", config)

    match generator:
        case "MkDocs":
            names = values_of("docs_dir") or ["docs"]
        case "mdBook":
            names = values_of("src") or ["src"]
        case "Hugo":
            names = ["content", *values_of("contentDir"), *values_of("source")]
        case "Docusaurus":
            names = ["docs", "blog", "src", "versioned_docs", "i18n", *values_of("path")]
        case "VitePress":
            names = values_of("srcDir") or ["."]
        case "Jekyll":
            names = [*values_of("source")[:1], "."]
        case _ if generator == _OTHER_GENERATOR and not home:
            names = ["docs", "content", "src", "pages", "app", "posts", "blog", "vignettes"]
        case _:
            names = ["."]
    return [resolve(home, name) for name in names]
