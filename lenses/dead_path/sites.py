"""Which folders a site generator publishes, going by the files that mark one."""

import re
from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from lenses.dead_path.reference import join, within
from lenses.view import CommitView


class Site(NamedTuple):
    """`home` holds the generator's `marker`, and `pages` the documents.

    `by_file`: a relative link to a Markdown file means that file. `routed`: we know its routes well enough to
    doubt a link that fits none. `adds_pages`: the build makes pages that have no source.
    `by_name`: a plugin finds a file by its name alone. `page_folders`: it is certain that `a.md` is served as `a/`.
    """

    generator: str
    marker: str
    home: str
    pages: str
    by_file: bool = True
    routed: bool = True
    adds_pages: bool = False
    by_name: bool = False
    page_folders: bool = False


_MARKERS = {
    "MkDocs": r"(mkdocs|properdocs)[\w.-]*\.ya?ml|zensical\.toml",
    "Sphinx": r"conf\.py|_toc\.yml|myst\.yml",
    "Hugo": r"hugo\.(toml|ya?ml|json)|config\.(toml|ya?ml)|config/_default/[^/]+",
    "Jekyll": r"_config\.(ya?ml|toml)|_(layouts|posts)/[^/]+",
    "mdBook": r"book\.toml",
    "Docusaurus": r"docusaurus\.config\.\w+",
    "VitePress": r"\.v(ite|ue)press/config[^/]*(/index\.\w+)?",
    "Docsify": r"_sidebar\.md|_navbar\.md|_coverpage\.md|\.nojekyll",
    "a site generator": r"(astro|next|nuxt|eleventy|rspress|svelte)\.config\.\w+|gatsby-config\.\w+|\.eleventy\.js"
    r"|(mint|docs|docfx|book)\.json|_(quarto|pkgdown|bookdown)\.yml|retype\.yml|pelicanconf\.py|make\.jl",
}
_MARKER = re.compile("(?:^|/)(?:{})$".format("|".join(f"(?P<m{n}>{m})" for n, m in enumerate(_MARKERS.values()))))
_MAY_MARK = re.compile(r"conf|_layouts/|_posts/|\.(?:toml|ya?ml|json|jl|nojekyll|eleventy\.js)$|_\w+\.md$")
_ADDS_PAGES = re.compile(
    r"gen[-_]files|api-?autonav|monorepo|multirepo|mkapi|mkdoxy|^hooks:|^INHERIT: (?!mkdocs)"
    r"|autosummary|autoapi|apidoc|autodoc2"
    r"|gallery|typedoc|openapi|remote-content|rewrites|module\.(imports|mounts)|^\s*mounts:|shutil|subprocess"
    r"|write_text|builder-inited|exhale",
    re.MULTILINE,
)
_BY_NAME = re.compile(r"autolinks|ezlinks|roamlinks|obsidian|easylinks|pub-")
_OTHER_ADDRESSES = re.compile(r"use_directory_urls|^INHERIT: (?!mkdocs)|^hooks:|\boffline\b", re.MULTILINE)


class Sites:
    def __init__(self, view: CommitView) -> None:
        self._view = view
        self._markers: dict[tuple[str, str], list[str]] = {}
        generators = list(_MARKERS)
        for path in view.files:
            if _MAY_MARK.search(path) and (found := _MARKER.search(path, _third_last_slash(path))):
                generator = generators[int(str(found.lastgroup)[1:])]
                self._markers.setdefault((path[: found.start()], generator), []).append(path)
        self._all: list[Site] | None = None

    def around(self, file: str) -> Site | None:
        """The innermost site that publishes `file`."""
        if self._all is None:
            sites = [site for key, markers in self._markers.items() for site in self._sites(*key, markers)]
            self._all = sorted(sites, key=lambda site: (-len(site.pages), not site.by_file, site.marker))
        return next((site for site in self._all if within(file, site.pages)), None)

    def _sites(self, home: str, generator: str, markers: list[str]) -> Iterator[Site]:
        view = self._view
        if generator == "Hugo" and join(home, "content") not in view.folders and "hugo." not in markers[0]:
            return
        if markers[0].endswith(".nojekyll") and "docsify" not in view.text(join(home, "index.html")):
            markers = markers[1:]
        markers = markers if generator == "MkDocs" else markers[:1]
        configs = {marker: view.text(view.symlinks.get(marker, marker)) for marker in markers}
        together = "\n".join(configs.values())
        for marker, config in configs.items():
            for folder in _page_folders(generator, config, home):
                pages = view.symlinks.get(folder, folder)
                if pages in view.folders:
                    yield Site(
                        generator,
                        marker,
                        home,
                        pages,
                        by_file=generator != "a site generator",
                        routed=generator in ("MkDocs", "mdBook", "Hugo", "Jekyll", "Docusaurus", "VitePress"),
                        adds_pages=bool(_ADDS_PAGES.search(together)),
                        by_name=generator == "MkDocs" and bool(_BY_NAME.search(together)),
                        page_folders=generator == "MkDocs" and not _OTHER_ADDRESSES.search(together),
                    )


def _third_last_slash(path: str) -> int:
    return len(dirname(dirname(dirname(path))))


def _page_folders(generator: str, config: str, home: str) -> list[str]:
    def setting(key: str) -> list[str]:
        return re.findall(rf"""\b{key}["']?[ \t]*[:=][ \t]*["']?([\w./-]+)""", config)

    match generator:
        case "MkDocs":
            names = setting("docs_dir") or ["docs"]
        case "mdBook":
            names = setting("src") or ["src"]
        case "Hugo":
            names = ["content", *setting("contentDir"), *setting("source")]
        case "Docusaurus":
            names = ["docs", "blog", "src", "versioned_docs", "i18n", *setting("path")]
        case "VitePress":
            names = setting("srcDir") or ["."]
        case "Jekyll":
            names = [*setting("source")[:1], "."]
        case "a site generator" if not home:
            names = ["docs", "content", "src", "pages", "app", "posts", "blog", "vignettes"]
        case _:
            names = ["."]
    return [join(home, name) for name in names]
