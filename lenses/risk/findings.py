"""Choosing the few files that could hold a risk, and reading them in one batch."""

import re
from collections.abc import Iterator

from fleet.errors import BadInput
from lenses.model import Finding, Skip
from lenses.readers.limits import bounded
from lenses.readers.workflows import WORKFLOW
from lenses.risk import secrets, untrusted
from lenses.risk.classes import RISK
from lenses.view import CommitView

_KEY = re.compile(
    r"(\.(pem|key|p8|ppk|asc|priv|pk8)|(^|/|_)(rsa|dsa|ecdsa|ed25519)|[-_.]key|(^|/)\.?(ssh|keys|secrets)/[^/.]+"
    r"|(service[-_]?account|credentials?|adminsdk|[-_/]key|^key)[^/]*\.json)\Z",
    re.IGNORECASE,
)
_ENV = re.compile(r"(^|/)(\.env(rc|[.-][\w.-]+)?|[^/]+\.env)\Z")
_NOT_REAL = re.compile(
    r"(^|[/_.-])(tests?|testing|test(data|certs?|keys?|suite|utils?|cases?)|specs?|e2e|fixtures?|mocks?|fakes?|dummy"
    r"|examples?|samples?|demos?|templates?|tpl|tmpl|dist|defaults?|docs?|documentation|tutorials?|snakeoil|localhost"
    r"|insecure|vendor(ed)?|third[-_]?party|node_modules|site-packages|bench(marks?)?|fuzz|cypress|playground)([/_.-]|\Z)",
    re.IGNORECASE,
)


def find(view: CommitView) -> Iterator[Finding | Skip]:
    paths = [path for path, file in view.files.items() if file.regular and _may_hold_one(path)]
    for path, data in view.read(paths):
        if not isinstance(data, bytes):
            yield Skip(RISK, data.reason, path)
            continue
        try:
            with bounded():
                risks = list(_risks(path, data.decode("utf-8-sig", "replace")))
            for line, subject, message in risks:
                yield Finding(cls=RISK, file=path, line=line, subject=subject, message=message, report=True)
        except BadInput as error:
            yield Skip(RISK, str(error), path)


def _may_hold_one(path: str) -> bool:
    return bool(WORKFLOW.match(path) or ((_KEY.search(path) or _ENV.search(path)) and not _NOT_REAL.search(path)))


def _risks(path: str, text: str) -> Iterator[tuple[int, str, str]]:
    if WORKFLOW.match(path):
        yield from untrusted.jobs(text, path)
        return
    yield from secrets.private_key(text)
    if _ENV.search(path):
        yield from secrets.variables(text)
