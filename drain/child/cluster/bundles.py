"""The git bundles of a try: the base's files on the way out, and the work on the way back."""

from drain.workspace.context import LostTry, Unavailable
from fleet.git.command import GitError
from fleet.git.mirror import Mirror

MAX_BASE_BYTES = 256 << 20
MAX_WORK_BYTES = 64 << 20
_MAX_LISTING_BYTES = 8 << 20
_REF = "refs/heads/try"


def of_base(scratch: Mirror, base: str) -> tuple[str, bytes]:
    """A commit with the base's files and no history, and its bundle. A shallow clone can give that too."""
    start = scratch.commit_tree(f"{base}^{{tree}}", [], f"The files of {base}")
    if len(bundle := pack(scratch, start)) > MAX_BASE_BYTES:
        raise Unavailable(f"its files are past the cluster's limit of {MAX_BASE_BYTES >> 20} MiB, packed")
    return start, bundle


def pack(mirror: Mirror, commit: str, *known: str) -> bytes:
    mirror.git.run("update-ref", _REF, commit)
    return mirror.git.run("bundle", "create", "--quiet", "-", _REF, *(f"^{other}" for other in known)).stdout


def unpack(mirror: Mirror, bundle: bytes, *options: str) -> None:
    """Not `git bundle unbundle`, which cannot be told to check the objects."""
    mirror.git.run("index-pack", "--stdin", "--fix-thin", *options, stdin=bundle.partition(b"\n\n")[2])


def is_too_large(mirror: Mirror, start: str, commit: str) -> bool:
    """As it would be checked out: a small bundle can hold a huge file, or the same folder a million times."""
    if len(mirror.patch(start, commit, _MAX_LISTING_BYTES, "-r")) == _MAX_LISTING_BYTES:
        return True
    blobs = (blob for blob in mirror.changes(start, commit).values() if blob.mode.startswith(("100", "120")))
    names = "".join(f"{blob.oid}\n" for blob in blobs).encode()
    sizes = mirror.git.text("cat-file", "--batch-check=%(objectsize)", stdin=names).split()
    return sum(map(int, sizes)) > MAX_WORK_BYTES


def take_work(scratch: Mirror, mirror: Mirror, start: str, commit: str, bundle: bytes) -> str:
    """Check the work in `scratch`, and copy only its tree to `mirror`. Returns that tree."""
    try:
        unpack(scratch, bundle, "--strict", f"--max-input-size={MAX_WORK_BYTES}")
        tree = scratch.git.text("rev-parse", "--verify", f"{commit}^{{tree}}")
        if is_too_large(scratch, start, tree):
            raise LostTry("the cluster sent back work that is past the size limit")
        scratch.send(scratch.commit_tree(tree, [start], "Work"), start, mirror.git)
    except GitError as error:
        raise LostTry(f"the cluster sent back a broken bundle: {error.cause}") from None
    return tree
