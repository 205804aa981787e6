"""How each renderer turns the text of a heading into its anchor."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

_NOT_WORD = re.compile(r"[^\w -]")
_VITEPRESS_SEPARATORS = re.compile(r"""[\s~`!@#$%^&*()_+=[\]{}|\\;:"'\u201c\u201d\u2018\u2019<>,.?/-]+""")


class Renderer(NamedTuple):
    """One way to name headings."""

    slug: Callable[[str], str]
    separator: str = "-"  # It stands before the number that tells a repeated heading from the first.
    numbers_empty: bool = False  # Even the first heading with an empty slug gets a number.

    def anchors(self, titles: Iterable[str]) -> list[str]:
        """Return the anchor of each heading of a page."""
        anchors = []
        repeats = {"": 0} if self.numbers_empty else {}
        for title in titles:
            slug = self.slug(title)
            anchor = slug
            while anchor in repeats:
                repeats[slug] += 1
                anchor = f"{slug}{self.separator}{repeats[slug]}"
            repeats[anchor] = 0
            anchors.append(anchor)
        return anchors


def letters_of(name: str) -> str:
    """Return the letters and digits of a heading or an anchor, on which all renderers agree."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).lower())


def _github(title: str) -> str:
    return _NOT_WORD.sub(_keep_mark, title.lower()).replace(" ", "-")


def _keep_mark(character: re.Match[str]) -> str:
    """Keep an accent or a vowel sign, which Python's `\\w` leaves out."""
    return character[0] if unicodedata.category(character[0]).startswith("M") else ""


def _gitlab_before_17(title: str) -> str:
    slug = re.sub(r"-+", "-", _github(title))
    return f"anchor-{slug}" if slug.isdigit() else slug


def _early_gitea(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))


def _hugo(title: str) -> str:
    return _NOT_WORD.sub("", title.lower()).replace(" ", "-")


def _mdbook(title: str) -> str:
    """Up to version 0.4, mdBook lowers only ASCII letters."""
    kept = re.sub(r"[^\w\s-]", _keep_mark, title)
    return re.sub(r"\s", "-", kept).encode().lower().decode()


def _python_markdown(title: str) -> str:
    kept = re.sub(r"[^\w\s-]", "", _to_ascii(title))
    return re.sub(r"[\s-]+", "-", kept.strip().lower())


def _vitepress(title: str) -> str:
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title))
    slug = _VITEPRESS_SEPARATORS.sub("-", plain).strip("-").lower()
    return re.sub(r"^(?=[0-9])", "_", slug)


def _docutils(title: str) -> str:
    words = re.findall(r"[a-z0-9]+", _to_ascii(title).lower())
    return "-".join(words).lstrip("-0123456789")


def _to_ascii(title: str) -> str:
    return unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()


GITHUB = Renderer(_github)  # Today's GitLab and Gitea follow it.
OLDER_FORGES = (Renderer(_gitlab_before_17), Renderer(_early_gitea))
# A generator has several where its versions differ, or where it gives a heading two anchors. A repair uses the first.
BY_GENERATOR = {
    "MkDocs": (Renderer(_python_markdown, separator="_", numbers_empty=True),),
    "mdBook": (Renderer(_mdbook), GITHUB),
    "Docusaurus": (GITHUB,),
    "VitePress": (Renderer(_vitepress),),
    "Jekyll": (GITHUB,),
    "Hugo": (Renderer(_hugo),),
    "Sphinx": (GITHUB, Renderer(_docutils)),
}
