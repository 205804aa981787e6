"""Folders whose tool files are samples, and not the project's own."""

import re

SAMPLES = re.compile(
    r"(^|/)[._]*(tests?|testdata|fixtures?|examples?|samples?|templates?|vendor|third.party|node_modules|[^/]*\{[^/]*)_*/"
)
