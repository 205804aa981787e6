"""Which files a tool wrote, going by their names or by the notice at their top."""

import re

_LOCK_NAME = re.compile(r"\.lockb?$|[.-]lock\.(json|ya?ml|toml|hcl)$|shrinkwrap\.json$|(^|/)go\.sum$")
_BUILT_NAME = re.compile(
    r"(^|/)\.pnp\.[^/]+$ | (^|/)_*(dist|generated|gen)_*/ | [._-](min|gen|generated|pb|pb2|pb2_grpc)\.\w+$", re.VERBOSE
)
_NOTICE = re.compile(
    r"@generated|do not (edit|modify)|auto-?generated|(automatically|code|file|is|was) generated"
    r"|^\W*generated (by|from)",
    re.IGNORECASE | re.MULTILINE,
)
_NOTICE_WITHIN_CHARS = 1500


def has_lock_name(path: str) -> bool:
    return bool(_LOCK_NAME.search(path))


def has_generated_name(path: str) -> bool:
    """Whether the path is that of a lock, or of what a build or a code generator writes."""
    return has_lock_name(path) or bool(_BUILT_NAME.search(path))


def has_generated_notice(text: str) -> bool:
    """Whether the start of a file says that a tool wrote it."""
    return bool(_NOTICE.search(text[:_NOTICE_WITHIN_CHARS]))
