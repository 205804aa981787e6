"""Choosing by name the few files that could hold a risk, and checking each."""

import re
from collections.abc import Iterator

from fleet.errors import BadInput
from lenses.model import Finding, Skip
from lenses.readers.limits import bounded
from lenses.readers.vendored import suggests_harmless_secret
from lenses.readers.workflows import WORKFLOW
from lenses.risk import secrets, untrusted
from lenses.risk.classes import RISK
from lenses.risk.model import Risk
from lenses.view import CommitView

_KEY_FILE = re.compile(
    r"(\.(pem|key|p8|ppk|asc|priv|pk8)|(^|/|_)(rsa|dsa|ecdsa|ed25519)|[-_.]key|(^|/)\.?(ssh|keys|secrets)/[^/.]+"
    r"|(service[-_]?account|credentials?|adminsdk|[-_/]key|^key)[^/]*\.json)\Z",
    re.IGNORECASE,
)
_ENV_FILE = re.compile(r"(^|/)(\.env(rc|[.-][\w.-]+)?|[^/]+\.env)\Z")


def find(view: CommitView) -> Iterator[Finding | Skip]:
    paths = [path for path, file in view.files.items() if file.regular and _may_hold_risk(path)]
    for path, data in view.read(paths):
        if not isinstance(data, bytes):
            yield Skip(RISK, data.reason, path)
            continue
        try:
            with bounded():
                risks = list(_risks_in(path, data.decode("utf-8-sig", "replace")))
        except BadInput as error:
            yield Skip(RISK, str(error), path)
            continue
        is_secret = not WORKFLOW.match(path)
        for risk in risks:
            yield Finding(
                cls=RISK,
                file=path,
                line=risk.line,
                subject=risk.subject,
                message=risk.message,
                report=True,
                locks=() if is_secret else None,  # What read the secret from here must learn another way.
                removable=is_secret,
            )


def _may_hold_risk(path: str) -> bool:
    if WORKFLOW.match(path):
        return True
    may_hold_secret = bool(_KEY_FILE.search(path) or _ENV_FILE.search(path))
    return may_hold_secret and not suggests_harmless_secret(path)


def _risks_in(path: str, text: str) -> Iterator[Risk]:
    if WORKFLOW.match(path):
        yield from untrusted.find_exposed_jobs(text, path)
        return
    yield from secrets.find_private_key(text)
    if _ENV_FILE.search(path):
        yield from secrets.find_secret_variables(text)
