"""What every call is, and the fields that many have."""

from typing import Annotated

from msgspec import Meta, Struct

from nightdesk.api.worker import View
from nightdesk.server.remote.client import AnyCounter

Id = Annotated[str, Meta(description="The entry's id, such as t0001.")]
Project = Annotated[str, Meta(description="The project's name at the desk.")]


class Call(Struct, kw_only=True, forbid_unknown_fields=True):
    def run(self, counter: AnyCounter) -> View:
        raise NotImplementedError
