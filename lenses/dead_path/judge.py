"""Whether one reference works, going by the commit alone."""

import re
from functools import cached_property
from posixpath import basename, dirname

from lenses.dead_path import directives
from lenses.dead_path.exempt import is_placeholder
from lenses.dead_path.reference import Document, Form, Reference, join, within
from lenses.dead_path.routes import SOURCES, Routes
from lenses.dead_path.sites import Site, Sites
from lenses.dead_path.translations import Translations
from lenses.dead_path.verdict import EXCUSED, REACHED, State, Verdict
from lenses.view import CommitView, UnreadableFile

_MARKDOWN = (".md", ".mdx", ".markdown")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_PAGE = re.compile(r"(^|/)[^./]+$")
_FORGE = re.compile(
    r"(-|issues|pulls?|wikis?|releases|tags|actions|discussions|labels|milestones?|commits?|compare|graphs|security"
    r"|projects|contributors|merge_requests|pipelines|badges|uploads)(/[^.]*|/.*\.(svg|yml))?$|uploads/[0-9a-f]{32}/"
)
_ADDRESS = re.compile(r"""["'(\[]|www\.|[\w.+-]+@[\w-]+\.|[\w.-]+\.(com|org|net|io|dev|edu|gov)(/|$)""")
_BUILT = re.compile(r"(^|/)(_?build|dist|_?site|target|out|_?generated|gen|_autosummary|node_modules|javadoc)(/|$)")
_CUSTOMARY = re.compile(r"(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE|README|CONTRIBUT|MAINTAINERS)|\w*file$")


class Judge:
    def __init__(self, view: CommitView) -> None:
        self._view = view
        self._translations = Translations(view)
        self._routes: dict[Site, Routes] = {}
        self._includers: dict[str, list[str]] = {}

    @cached_property
    def sites(self) -> Sites:
        return Sites(self._view)

    def form(self, file: str, reference: Reference) -> Form:
        return Form(dirname(file)) if reference.is_url else directives.form(file, reference, self.sites.around(file))

    def note_includes(self, file: str, document: Document) -> None:
        """The references of an included file are read from where it is included."""
        for reference in document.references:
            if reference.syntax in ("include", "book", "snippet"):
                self._includers.setdefault(self.form(file, reference).target(reference.path), []).append(file)

    def works(self, file: str, reference: Reference) -> bool:
        """Whether there is nothing to report, whatever else the document says."""
        try:
            self.note_includes(file, Document((reference,)))
            return self.verdict(file, Document(), reference).quiet
        except UnreadableFile:
            return False

    def verdict(self, file: str, document: Document, reference: Reference) -> Verdict:
        view, path, form = self._view, reference.path, self.form(file, reference)
        target = view.real(form.target(path))
        if not path or target is None:
            return self._above_the_root(file, reference, form)
        if view.has(target):
            return REACHED
        if is_placeholder(reference.url) or (not reference.shown and "." not in path and "/" not in path):
            return EXCUSED
        site = self.sites.around(file)
        verdict: Verdict | None
        if reference.syntax in ("tag", "ref"):
            verdict = _by_tag(self._routes_of(site), site, reference) if site else EXCUSED
        elif not reference.is_url:
            verdict = directives.verdict(view, file, reference, site)
        else:
            verdict = self._in_site(site, file, reference) if site else self._on_forge(file, document, path, target)
        if verdict and verdict.quiet:
            return verdict
        if view.patterns.ignored(target) or view.patterns.marked(file, "linguist-vendored"):
            return EXCUSED
        verdict = self._from_includer(file, reference) or self._from_another_place(file, path) or verdict
        if not verdict or (document.generated and verdict.state in (State.DEAD, State.DEAD_IF_KNOWN)):
            verdict = self._by_looks(file, document, path, target)
        return verdict._replace(site=site, form=verdict.form or form)

    def _above_the_root(self, file: str, reference: Reference, form: Form) -> Verdict:
        """Mostly a forge's page or a sister repository, unless it names one of our files with a `../` too many."""
        target = form.target(reference.path)
        climbs = reference.is_url and target.startswith("../") and target[3:] in self._view.files
        if not climbs or not dirname(file) or self.sites.around(file):
            return EXCUSED
        return Verdict(State.DEAD_IF_KNOWN, "it may mean a file outside the repository", form=form)

    def _from_includer(self, file: str, reference: Reference) -> Verdict | None:
        for includer in self._includers.get(file, ()):
            site, path = self.sites.around(includer), reference.path
            if not site:
                continue
            target = self.form(includer, reference).target(path)
            routed = reference.is_url and (found := self._in_site(site, includer, reference)) and found.quiet
            if routed or self._view.has(target) or self._view.patterns.ignored(target):
                return EXCUSED
            if reference.is_url and not self.sites.around(file) and basename(file).lower().startswith("readme"):
                continue
            return Verdict(State.DOUBTFUL, f"it is also read as a part of {includer}")
        return None

    def _from_another_place(self, file: str, path: str) -> Verdict | None:
        view = self._view
        beside = None
        for original in self._translations.originals(file):
            target, site = join(dirname(original), path), self.sites.around(original)
            if site and (view.has(target) or view.patterns.ignored(target) or not path.endswith(_MARKDOWN)):
                return EXCUSED
            if site and site.adds_pages and dirname(target) not in view.folders:
                return EXCUSED
            if view.has(target) and original.count("/") == file.count("/"):
                beside = beside or Verdict(State.DOUBTFUL, f"it works only from {original}, which this may translate")
        for link, real in view.symlinks.items():
            if within(file, real) and view.has(join(dirname(link + file[len(real) :]), path)):
                return Verdict(State.DOUBTFUL, f"it works only through the symlink {link}")
        return beside

    def _routes_of(self, site: Site) -> Routes:
        if site not in self._routes:
            self._routes[site] = Routes(self._view, site)
        return self._routes[site]

    def _in_site(self, site: Site, file: str, reference: Reference) -> Verdict | None:
        routes, path = self._routes_of(site), reference.path
        if site.by_name and routes.has_name(path):
            return REACHED
        by_file = site.by_file and reference.syntax == "link" and not path.startswith("/")
        if not by_file or not path.lower().endswith(_MARKDOWN):
            return _by_route(routes, site, file, reference)
        if routes.serves_source(file, path):
            return REACHED
        if site.adds_pages and dirname(join(dirname(file), path)) not in self._view.folders:
            return Verdict(State.UNROUTED, f"{site.generator} may make this page")
        if site.adds_pages:
            return Verdict(State.DEAD_IF_KNOWN, f"{site.generator} may make this page")
        return None

    def _on_forge(self, file: str, document: Document, path: str, target: str) -> Verdict | None:
        leaves = target.partition("/")[0] != file.partition("/")[0]
        beside = leaves and not path.startswith("/") and "/" in target and dirname(target) in self._view.folders
        if document.page and beside and not path.lower().endswith((*SOURCES, *_IMAGES)):
            return Verdict(State.DEAD_IF_KNOWN, "it may be a file of a site")
        if document.page and (path.startswith("/") or not path.lower().endswith(_MARKDOWN)):
            return EXCUSED
        stem = target.removesuffix(".html")
        for source in (f"{stem}{suffix}" for suffix in SOURCES):
            if source in self._view.files:
                # No site gives a README an address of that name.
                between_readmes = stem == target and all(basename(name).startswith("README") for name in (file, stem))
                if between_readmes or (stem == target and self._links_by_file(file, document)):
                    return None
                return Verdict(State.DOUBTFUL, f"a site or wiki may serve {source} there")
        if path.startswith("/") and target.partition("/")[0] not in self._view.folders:
            return Verdict(State.DEAD_IF_KNOWN, "it may be an address on a site")
        if target.endswith(".html") or document.page:
            return Verdict(State.DEAD_IF_KNOWN, "it may be a page of a site")
        return None

    def _links_by_file(self, file: str, document: Document) -> bool:
        """Whether the document is written for the forge: it names pages with their `.md` no less often than without."""
        paths = {each.path for each in document.references if each.syntax == "link"}
        targets = [join(dirname(file), path) for path in paths if path and not path.startswith("/")]
        named = sum(target.endswith(".md") and target in self._view.files for target in targets)
        bare = sum(f"{target}.md" in self._view.files for target in targets)
        return not document.page and 0 < bare <= named

    def _by_looks(self, file: str, document: Document, path: str, target: str) -> Verdict:
        if document.generated or self._view.patterns.marked(file, "linguist-generated"):
            return Verdict(State.DOUBTFUL, "this file is generated, so the fault is in its source")
        if "://" in path:  # No history can make a path of this, and asking would cost a walk.
            return Verdict(State.DOUBTFUL, "it looks like a mistyped URL")
        if _ADDRESS.match(path):
            return Verdict(State.DEAD_IF_KNOWN, "it looks like a mistyped URL")
        if _FORGE.match(target):
            return Verdict(State.DEAD_IF_KNOWN, "it may be a page of the forge")
        if _BUILT.search(target) and dirname(target) not in self._view.folders:
            return Verdict(State.DEAD_IF_KNOWN, "a build may make it")
        if "/" not in path and "." not in path and not _CUSTOMARY.match(path):
            return Verdict(State.DEAD_IF_KNOWN, "it may be a label, not a path")
        return Verdict(State.DEAD)


def _by_tag(routes: Routes, site: Site, reference: Reference) -> Verdict:
    generator = "Jekyll" if reference.syntax == "tag" else "Hugo"
    if site.generator != generator or site.adds_pages or routes.resolves_tag(reference.path):
        return EXCUSED
    return Verdict(State.DEAD_IF_KNOWN, f"a theme or plugin of {generator} may provide it")


def _by_route(routes: Routes, site: Site, file: str, reference: Reference) -> Verdict:
    path, generator = reference.path, site.generator
    if reference.syntax == "link" and routes.misses_by_a_level(file, path):
        return Verdict(State.DEAD, form=Form(dirname(file), implied=".md", shows_extension=True))
    if routes.serves(file, path):
        return REACHED
    if _keeps_its_place(site, file, reference):
        return Verdict(State.DEAD_IF_KNOWN, f"{generator} may make it")
    if generator == "VitePress" and not site.adds_pages and reference.syntax == "link" and _PAGE.search(path):
        form = Form(dirname(file), site.pages, ".md")
        return Verdict(State.DEAD_IF_KNOWN, f"it fits no known route of {generator}", form=form)
    if site.routed or path.lower().endswith(_MARKDOWN):
        return Verdict(State.UNROUTED, f"it fits no known route of {generator}")
    return EXCUSED


def _keeps_its_place(site: Site, file: str, reference: Reference) -> bool:
    """A relative link to a file that is no page, which the generator looks for beside the page's source."""
    name = basename(reference.path).lower()
    if reference.path.startswith("/") or name.endswith(SOURCES):
        return False
    if site.generator == "Jekyll":
        return basename(file).lower() == "readme.md"
    if reference.syntax != "link":
        return site.generator == "mdBook" and "." in name.strip(".")
    if site.generator in ("Sphinx", "Docusaurus", "VitePress"):
        return name.endswith(_IMAGES)
    return site.generator in ("MkDocs", "mdBook") and "." in name.strip(".")
