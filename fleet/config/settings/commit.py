"""The config's section `commit`, which stands at the top or on a project."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import asdict, replace

from fleet.config.settings.section import Section, doc

Person = Annotated[str, Meta(pattern=r"^[^<>\s][^<>\n]* <[^<>\s]+>\Z", title="a name and address, as in Name <mail>")]


class CommitSettings(Section):
    """How the desk's commits are made. A key that a project leaves out is taken from the top."""

    author: Annotated[Person | None, doc("`Name <mail>`. Default: the identity that git uses in your clone.")] = None
    sign: Annotated[
        Literal["auto", "true", "false"] | None,
        doc("`true` makes no unsigned commit. Default: `auto`, which signs if your git would and needs no prompt."),
    ] = None
    signoff: Annotated[bool | None, doc("Add your `Signed-off-by`. Default: `false`.")] = None
    style: Annotated[
        Literal["auto", "plain", "conventional"] | None,
        doc("The style of subjects and requests' titles. Default: `auto`, which follows the repository."),
    ] = None
    labels: Annotated[list[str] | None, doc("Labels for each merge request.")] = None

    def over(self, defaults: "CommitSettings") -> "CommitSettings":
        """Return these settings, with `defaults` for the keys that they leave out."""
        given = {key: value for key, value in asdict(self).items() if value is not None}
        return replace(defaults, **given)
