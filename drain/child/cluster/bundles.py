"""The git bundles of a try on a cluster: the base's files on the way out, and the work on the way back."""

from drain.workspace.errors import LostTry, Unavailable
from fleet.git.command import GitError
from fleet.git.mirror import Mirror
from fleet.git.work_size import TooLarge, WorkLimit, require_small_change

MAX_BASE_BYTES = 256 << 20
_REF = "refs/heads/try"


def pack_base(scratch: Mirror, base: str) -> tuple[str, bytes]:
    """Return a commit with the base's files and no history, and its bundle. A shallow clone can give that too."""
    start = scratch.commit_tree(f"{base}^{{tree}}", [], f"The files of {base}")
    bundle = pack(scratch, start)
    if len(bundle) > MAX_BASE_BYTES:
        raise Unavailable(f"its files are past the cluster's limit of {MAX_BASE_BYTES >> 20} MiB, packed")
    return start, bundle


def pack(mirror: Mirror, commit: str, *known: str) -> bytes:
    """Return a bundle of `commit`, without what the `known` commits hold."""
    mirror.set_ref(_REF, commit)
    excluded = [f"^{other}" for other in known]
    return mirror.git.run("bundle", "create", "--quiet", "-", _REF, *excluded).stdout


def unpack(mirror: Mirror, bundle: bytes, *options: str) -> None:
    """Store a bundle's objects. It uses `index-pack`, since `git bundle unbundle` cannot be told to check them."""
    _header, _, pack_data = bundle.partition(b"\n\n")
    mirror.git.run("index-pack", "--stdin", "--fix-thin", *options, stdin=pack_data)


def take_work(scratch: Mirror, mirror: Mirror, start: str, commit: str, bundle: bytes, *, limit: WorkLimit) -> str:
    """Check the work in `scratch`, and copy only its tree to `mirror`. Returns that tree."""
    try:
        unpack(scratch, bundle, "--strict", f"--max-input-size={limit.packed_bytes}")
        tree = scratch.tree_of(commit)
        require_small_change(scratch.git, start, tree, limit)
        scratch.send(scratch.commit_tree(tree, [start], "Work"), start, mirror.git)
    except TooLarge as error:  # An honest worker has refused it already.
        raise LostTry(f"the cluster sent back {error}") from None
    except GitError as error:
        raise LostTry(f"the cluster sent back a broken bundle: {error.cause}") from None
    return tree
