"""A checkout's submodules and LFS content as an archive, for a machine that can reach neither the clone nor a login."""

import io
import tarfile
from pathlib import Path

from fleet.disk import bytes_in
from fleet.git.checkout import Checkout
from fleet.git.lfs import object_path


def size_of(checkout: Checkout) -> int:
    """Return about how many bytes `pack` would give."""
    submodules = sum(bytes_in(checkout.path / path) for path in checkout.extras.submodules)
    return submodules + sum(file.size for file in checkout.extras.lfs_files)


def pack(checkout: Checkout) -> bytes:
    """Return the archive of a checkout in which nothing has run. Submodules go as plain files."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for path in checkout.extras.submodules:
            archive.add(checkout.path / path, f"submodules/{path}", filter=_without_repositories)
        for file in checkout.extras.lfs_files:
            archive.add(checkout.path / file.path, object_path(Path("lfs"), file.oid))
    return content.getvalue()


def unpack(content: bytes, folder: Path) -> None:
    """Make `folder` what `Sources.carried` names."""
    folder.mkdir()
    if content:
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            archive.extraction_filter = getattr(tarfile, "tar_filter", None)  # Python 3.11.4 added it.
            archive.extractall(folder)


def _without_repositories(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if Path(member.name).name == ".git" else member
