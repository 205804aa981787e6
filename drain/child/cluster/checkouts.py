"""What makes a checkout on a cluster's machine like one at the desk, though it has no history, clone or login."""

import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from drain.child.cluster.bundles import MAX_BASE_BYTES
from drain.workspace.errors import Unavailable
from drain.workspace.workspace import DeskWorkspace
from fleet.git import carried
from fleet.git.command import Git
from fleet.git.mirror import Mirror
from fleet.git.mirror_store import REMOTE_TAGS
from fleet.git.sources import Sources


class CheckoutDetails(Struct):
    """All that a checkout has beyond its commit's files."""

    caches: Annotated[str, Meta(pattern=r"^[0-9a-f]+\Z")] = "0"  # the key of the project's store
    folder_name: bytes = b""
    origin: bytes = b""  # without credentials
    tag: bytes = b""  # the nearest one, which is put on the commit that has no history there
    carried: bytes = b""  # see fleet.git.carried
    ignored: bytes = b""  # see fleet.git.sources
    pins: dict[str, str] = {}  # see fleet.ecosystems.toolchains


def describe(workspace: DeskWorkspace, commit: str) -> CheckoutDetails:
    """Return the details of a checkout of a commit. Raises Unavailable if they are too large to send."""
    assert workspace.store and workspace.sources
    checkout = workspace.checkout(commit)
    try:
        if carried.size_of(checkout) > MAX_BASE_BYTES:
            limit = f"{MAX_BASE_BYTES >> 20} MiB"
            raise Unavailable(f"its submodules and LFS files are past the cluster's limit of {limit}")
        tag = Git(checkout.path, isolated=True).run("describe", "--tags", "--abbrev=0", ok=(0, 128)).stdout
        return CheckoutDetails(
            caches=workspace.store.folder.name,
            folder_name=os.fsencode(workspace.folder_name),
            origin=os.fsencode(workspace.sources.public_url or ""),
            tag=tag.strip(),
            carried=carried.pack(checkout),
            ignored=workspace.sources.ignored,
            pins=dict(workspace.pins),
        )
    finally:
        workspace.discard(checkout)


def unpack(details: CheckoutDetails, mirror: Mirror, start: str, folder: Path) -> Sources:
    """Put the tag in the mirror and the carried files in `folder`, and return the sources that name them."""
    if details.tag:
        tag = os.fsdecode(details.tag)
        header = f"object {start}\ntype commit\ntag {tag}\ntagger nightdesk <nightdesk@localhost> 0 +0000\n"
        mirror.set_ref(REMOTE_TAGS + tag, mirror.git.text("mktag", stdin=os.fsencode(f"{header}\n{tag}\n")))
    carried.unpack(details.carried, folder)
    return Sources(url=os.fsdecode(details.origin) or None, carried=folder, ignored=details.ignored)
