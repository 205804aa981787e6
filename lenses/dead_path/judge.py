"""Decides whether one reference of a document works, going by the commit alone and not its history.

The rules for each kind of reference are in `site_links`, `forge_links` and `directives`. Like the methods here, they
return None when they find nothing that speaks for a reference.
"""

import re
from functools import cached_property
from posixpath import basename, dirname

from lenses.dead_path.copies import Copies
from lenses.dead_path.directives import directive_form, judge_directive
from lenses.dead_path.exempt import is_placeholder
from lenses.dead_path.extensions import MARKDOWN
from lenses.dead_path.forge_links import judge_forge_link
from lenses.dead_path.html_pages import is_html
from lenses.dead_path.paths import is_within, resolve, strip_leading_dots
from lenses.dead_path.reference import DocReference, Document, PathForm
from lenses.dead_path.routes import SiteRoutes
from lenses.dead_path.site_links import judge_link_tag, judge_site_link
from lenses.dead_path.sites import DocSite, DocSites
from lenses.dead_path.translations import Translations
from lenses.dead_path.verdict import EXCUSED, REACHED, LinkState, LinkVerdict
from lenses.view import CommitView, UnreadableFile

_FORGE_PAGE = re.compile(
    r"(-|issues|pulls?|wikis?|releases|tags|actions|discussions|labels|milestones?|commits?|compare|graphs|security"
    r"|projects|contributors|merge_requests|pipelines|badges|uploads)(/[^.]*|/.*\.(svg|yml))?$|uploads/[0-9a-f]{32}/"
)
# A stray quote or bracket, or a web or mail address that lacks its scheme.
_MISTYPED_URL = re.compile(r"""["'(\[]|www\.|[\w.+-]+@[\w-]+\.|[\w.-]+\.(com|org|net|io|dev|edu|gov)(/|$)""")
_BUILD_OUTPUT = re.compile(
    r"(^|/)(_?build|dist|_?site|target|out|_?generated|gen|_autosummary|node_modules|javadoc)(/|$)"
)
_USUAL_FILE_WITHOUT_EXTENSION = re.compile(
    r"(LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE|README|CONTRIBUT|MAINTAINERS)|\w*file$"
)


class LinkJudge:
    """Judges the references of one commit's documents, and keeps what it learns of the commit's sites."""

    def __init__(self, view: CommitView) -> None:
        self._view = view
        self._translations = Translations(view)
        self.copies = Copies(view)
        self._routes_by_site: dict[DocSite, SiteRoutes] = {}
        self._includers_by_file: dict[str, list[str]] = {}

    @cached_property
    def sites(self) -> DocSites:
        return DocSites(self._view)

    def form_of(self, file: str, reference: DocReference) -> PathForm:
        """Return how the path of a reference in `file` is read."""
        if reference.is_url:
            return PathForm(dirname(file))
        return directive_form(file, reference, self.sites.site_of(file))

    def record_includes(self, file: str, document: Document) -> None:
        """Remember which files this document includes, since their references are also read from here."""
        for reference in document.references:
            if reference.syntax in ("include", "book", "snippet"):
                included = self.form_of(file, reference).target(reference.path)
                self._includers_by_file.setdefault(included, []).append(file)

    def works(self, file: str, reference: DocReference) -> bool:
        """Whether the reference is fine, whatever else its document says. It is recorded if it is an include."""
        try:
            self.record_includes(file, Document((reference,)))
            return self.verdict(file, Document(), reference).is_fine
        except UnreadableFile:
            return False

    def verdict(self, file: str, document: Document, reference: DocReference) -> LinkVerdict:
        """Judge a reference of the `document` that lies at `file`."""
        view = self._view
        path = reference.path
        form = self.form_of(file, reference)
        target = view.real(form.target(path))
        if not path or target is None:
            return self._judge_outside_the_commit(file, reference, form)
        if view.has(target):
            return REACHED
        is_unused_word = not reference.shown and "." not in path and "/" not in path
        if is_unused_word or is_placeholder(reference.url):
            return EXCUSED
        site = self.sites.site_of(file)
        verdict = self._judge_by_syntax(file, document, reference, site=site, target=target)
        if verdict and verdict.is_fine:
            return verdict
        if view.patterns.ignored(target) or view.patterns.marked(file, "linguist-vendored"):
            return EXCUSED
        verdict = self._judge_from_includer(file, reference) or self._judge_from_other_folder(file, path) or verdict
        if not verdict or (document.generated and verdict.may_be_dead):
            verdict = self._judge_by_appearance(file, document, path, target)
        source = self.copies.find_source(file, path) if verdict.may_be_dead else None
        if source:
            verdict = LinkVerdict(LinkState.DOUBTFUL, f"this file is made from {source}, so any fault is there")
        return verdict._replace(site=site, form=verdict.form or form)

    def _judge_by_syntax(
        self, file: str, document: Document, reference: DocReference, *, site: DocSite | None, target: str
    ) -> LinkVerdict | None:
        """Apply the rules of whatever reads this kind of reference: a site's generator, or the forge."""
        if is_html(file):
            is_served_elsewhere = site is not None or reference.path.startswith("/")
            return EXCUSED if is_served_elsewhere else LinkVerdict(LinkState.DEAD_IF_KNOWN, "a server may provide it")
        if reference.syntax in ("tag", "ref"):
            return judge_link_tag(self._routes_of(site), reference) if site else EXCUSED
        if not reference.is_url:
            return judge_directive(self._view, file, reference, site)
        if site:
            return judge_site_link(self._view, self._routes_of(site), file, reference)
        return judge_forge_link(self._view, file, document, path=reference.path, target=target)

    def _judge_outside_the_commit(self, file: str, reference: DocReference, form: PathForm) -> LinkVerdict:
        """Judge a reference that is empty, or leads above the root or into a submodule.

        Most mean a forge's page or a sister repository. The exception names one of our files with a `../` too many.
        """
        target = form.target(reference.path)
        climbs_too_far = target.startswith("../") and target.removeprefix("../") in self._view.files
        tail = strip_leading_dots(target)
        is_own_long_path = "/" in tail and self._view.has(tail) and not _FORGE_PAGE.match(tail)
        is_own = (climbs_too_far and dirname(file)) or (target.startswith("../") and is_own_long_path)
        if reference.is_url and is_own and not self.sites.site_of(file):
            return LinkVerdict(LinkState.DEAD_IF_KNOWN, "it may mean a file outside the repository", form=form)
        return EXCUSED

    def _judge_from_includer(self, file: str, reference: DocReference) -> LinkVerdict | None:
        """Judge the reference as a part of a site's page that includes `file`."""
        view = self._view
        for includer in (*self._includers_by_file.get(file, ()), *self.copies.find_includers(file)):
            site = self.sites.site_of(includer)
            if not site:
                continue
            if reference.is_url:
                verdict = judge_site_link(view, self._routes_of(site), includer, reference)
                if verdict and verdict.is_fine:
                    return EXCUSED
            target = self.form_of(includer, reference).target(reference.path)
            if view.has(target) or view.patterns.ignored(target):
                return EXCUSED
            is_forge_readme = not self.sites.site_of(file) and basename(file).lower().startswith("readme")
            if reference.is_url and is_forge_readme:
                continue  # People read it where it lies, so being included is no excuse.
            return LinkVerdict(LinkState.DOUBTFUL, f"it is also read as a part of {includer}")
        return None

    def _judge_from_other_folder(self, file: str, path: str) -> LinkVerdict | None:
        """Judge `path` from the other places where `file` is read: beside its original, or through a symlink."""
        view = self._view
        fallbacks = self._translations.find_fallbacks(resolve(dirname(file), path))
        if self._translations.is_translated(file) and any(map(self.sites.site_of, fallbacks)):
            return EXCUSED
        as_translation = None
        for original in self._translations.find_originals(file):
            target = resolve(dirname(original), path)
            site = self.sites.site_of(original)
            if site and (view.has(target) or view.patterns.ignored(target) or not path.endswith(MARKDOWN)):
                return EXCUSED
            if site and site.adds_pages and dirname(target) not in view.folders:
                return EXCUSED
            if not as_translation and view.has(target) and original.count("/") == file.count("/"):
                doubt = f"it works only from {original}, which this may translate"
                as_translation = LinkVerdict(LinkState.DOUBTFUL, doubt)
        for symlink, real_path in view.symlinks.items():
            if is_within(file, real_path):
                file_through_symlink = symlink + file.removeprefix(real_path)
                if view.has(resolve(dirname(file_through_symlink), path)):
                    return LinkVerdict(LinkState.DOUBTFUL, f"it works only through the symlink {symlink}")
        return as_translation

    def _judge_by_appearance(self, file: str, document: Document, path: str, target: str) -> LinkVerdict:
        """Call the reference dead, unless its file is generated or its text does not look like a tracked path."""
        if document.generated or self._view.patterns.marked(file, "linguist-generated"):
            return LinkVerdict(LinkState.DOUBTFUL, "this file is generated, so the fault is in its source")
        if "://" in path:  # No history can make a path of this, and asking would cost a walk.
            return LinkVerdict(LinkState.DOUBTFUL, "it looks like a mistyped URL")
        if _MISTYPED_URL.match(path):
            return LinkVerdict(LinkState.DEAD_IF_KNOWN, "it looks like a mistyped URL")
        if _FORGE_PAGE.match(target):
            return LinkVerdict(LinkState.DEAD_IF_KNOWN, "it may be a page of the forge")
        if _BUILD_OUTPUT.search(target) and dirname(target) not in self._view.folders:
            return LinkVerdict(LinkState.DEAD_IF_KNOWN, "a build may make it")
        if "/" not in path and "." not in path and not _USUAL_FILE_WITHOUT_EXTENSION.match(path):
            return LinkVerdict(LinkState.DEAD_IF_KNOWN, "it may be a label, not a path")
        return LinkVerdict(LinkState.DEAD)

    def _routes_of(self, site: DocSite) -> SiteRoutes:
        if site not in self._routes_by_site:
            self._routes_by_site[site] = SiteRoutes(self._view, site)
        return self._routes_by_site[site]
