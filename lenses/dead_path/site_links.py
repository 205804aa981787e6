"""Judges a link that names no file, in a page that a site generator publishes. The site may serve it all the same."""

import re
from posixpath import basename, dirname

from lenses.dead_path.extensions import IMAGES, MARKDOWN, PAGE_SOURCES
from lenses.dead_path.paths import resolve
from lenses.dead_path.reference import DocReference, PathForm
from lenses.dead_path.routes import SiteRoutes
from lenses.dead_path.sites import DocSite
from lenses.dead_path.verdict import EXCUSED, REACHED, LinkState, LinkVerdict
from lenses.view import CommitView

_ENDS_WITHOUT_EXTENSION = re.compile(r"(^|/)[^./]+$")


def judge_site_link(view: CommitView, routes: SiteRoutes, file: str, reference: DocReference) -> LinkVerdict | None:
    """Judge a URL in `file`, a page of the site that has these `routes`. Return None when nothing speaks for it."""
    site = routes.site
    path = reference.path
    if site.links_by_name and routes.has_name(path):
        return REACHED
    is_relative_link = reference.syntax == "link" and not path.startswith("/")
    names_a_source_file = site.links_by_file and is_relative_link and path.lower().endswith(MARKDOWN)
    if not names_a_source_file:
        return _judge_by_route(routes, file, reference)
    if routes.finds_source_elsewhere(file, path):
        return REACHED
    if not site.adds_pages:
        return None
    target = resolve(dirname(file), path)
    state = LinkState.DEAD_IF_KNOWN if dirname(target) in view.folders else LinkState.UNROUTED
    return LinkVerdict(state, f"{site.generator} may make this page")


def judge_link_tag(routes: SiteRoutes, reference: DocReference) -> LinkVerdict:
    """Judge a Jekyll `link` tag, or a Hugo `ref` or `relref`."""
    site = routes.site
    generator = "Jekyll" if reference.syntax == "tag" else "Hugo"
    if site.generator != generator or site.adds_pages or routes.resolves_tag(reference.path):
        return EXCUSED
    return LinkVerdict(LinkState.DEAD_IF_KNOWN, f"a theme or plugin of {generator} may provide it")


def _judge_by_route(routes: SiteRoutes, file: str, reference: DocReference) -> LinkVerdict:
    """Judge a URL that the generator leaves as it is, for the browser to follow."""
    site = routes.site
    path = reference.path
    is_markdown_link = reference.syntax == "link"
    if is_markdown_link and routes.needs_md_extension(file, path):
        form = PathForm(dirname(file), implied_extension=".md", must_show_extension=True)
        return LinkVerdict(LinkState.DEAD, form=form)
    if routes.serves(file, path):
        return REACHED
    if _is_asset_beside_source(site, file, reference):
        if site.generator == "Jekyll" and path.lower().endswith(IMAGES):
            return LinkVerdict(LinkState.DEAD)  # The file is a README, which the forge shows without the image.
        return LinkVerdict(LinkState.DEAD_IF_KNOWN, f"{site.generator} may make it")
    doubt = f"it fits no known route of {site.generator}"
    names_a_page = is_markdown_link and _ENDS_WITHOUT_EXTENSION.search(path) is not None
    if site.generator == "VitePress" and not site.adds_pages and names_a_page:
        form = PathForm(dirname(file), root=site.pages, implied_extension=".md")
        return LinkVerdict(LinkState.DEAD_IF_KNOWN, doubt, form=form)
    if site.generator == "Docsify" and not site.adds_pages and path.lower().endswith(MARKDOWN):
        # It has no build: the browser asks for this very file.
        return LinkVerdict(LinkState.DEAD_IF_KNOWN, doubt, form=PathForm(dirname(file), root=site.pages))
    if site.routes_are_known or path.lower().endswith(MARKDOWN):
        return LinkVerdict(LinkState.UNROUTED, doubt)
    return EXCUSED


def _is_asset_beside_source(site: DocSite, file: str, reference: DocReference) -> bool:
    """Whether this is a relative link to a file that is no page, which the generator looks for beside `file`."""
    name = basename(reference.path).lower()
    if reference.path.startswith("/") or name.endswith(PAGE_SOURCES):
        return False
    if site.generator == "Jekyll":
        return basename(file).lower() == "readme.md"
    has_extension = "." in name.strip(".")
    if reference.syntax != "link":
        return site.generator == "mdBook" and has_extension
    if site.generator in ("Sphinx", "Docusaurus", "VitePress"):
        return name.endswith(IMAGES)
    return site.generator in ("MkDocs", "mdBook") and has_extension
