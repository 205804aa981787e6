"""The base class of the calls, and the fields that many have."""

from typing import Annotated

from msgspec import Meta, Struct

from nightdesk.api.remote_worker import TokenApi
from nightdesk.api.views import JsonObject
from nightdesk.server.remote.client import AnyWorkerApi

EntryId = Annotated[str, Meta(description="The entry's id, such as t0001.")]
ProjectName = Annotated[str, Meta(description="The project's name at the desk.")]


class WorkerCall(Struct, kw_only=True, forbid_unknown_fields=True):
    """The arguments of one verb, as a tool or a route receives them."""

    def answer(self, api: AnyWorkerApi) -> JsonObject:
        """Run the call, and return as much of its answer as the caller may read."""
        result = self.run(api)
        return api.without_others(result) if isinstance(api, TokenApi) else result

    def run(self, api: AnyWorkerApi) -> JsonObject:
        """Call the verb with these arguments, and return its answer."""
        raise NotImplementedError
