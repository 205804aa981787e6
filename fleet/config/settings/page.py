"""The config's `page` section."""

from typing import Annotated

from msgspec import Meta

from fleet.clock import Duration
from fleet.config.settings.section import Section, doc

Address = Annotated[
    str, Meta(pattern=r"^https?://[^\s/]+\S*\Z", title="an address that starts with http:// or https://")
]


class PageSettings(Section):
    """The phone page, `nightdesk serve`."""

    url: Annotated[Address | None, doc("Its address as your phone reaches it. With this, the note carries links.")] = (
        None
    )
    host: Annotated[str, doc("The address that it listens on.")] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535, title="a port"), doc("The port that it listens on.")] = 8737
    link_lasts: Annotated[Duration, doc("How long a link in a note works.")] = "3d"
