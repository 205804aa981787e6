"""The tokens that are known by their shape alone, less their issuers' examples and obvious placeholders."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

TOKEN_BYTES = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./"

# A label, the prefixes, and a pattern for what follows one of them. A group in that pattern is the whole token.
_SHAPES = (
    ("a GitHub token", b"ghp_ gho_ ghu_ ghs_ ghr_", rb"[A-Za-z0-9]{30,}"),
    ("a GitHub token", b"github_pat_", rb"\w{50,}"),
    ("a GitLab token", b"glpat- gldt- glrt- glptt- glcbt- gloas-", rb"[\w-]{20,}(?:\.\w\w\.\w{9})?"),
    ("an npm token", b"npm_", rb"[A-Za-z0-9]{32,}"),
    ("a PyPI token", b"pypi-AgE", rb"[\w-]{40,}"),
    ("a RubyGems key", b"rubygems_", rb"[0-9a-f]{48}"),
    ("an AWS key", b"AKIA ASIA", rb"[A-Z0-9]{16}(?![A-Za-z0-9+])"),
    ("an AWS key", b"aws_secret_access_key AWS_SECRET_ACCESS_KEY", rb"[\"' :=]{1,8}([A-Za-z0-9+/]{40})(?![\w+/])"),
    ("an Anthropic key", b"sk-ant-", rb"[a-z]+\d\d-[\w-]{24,}"),
    ("an OpenAI key", b"sk-proj- sk-svcacct- sk-admin- sk-or-v1-", rb"[\w-]{32,}"),
    ("an OpenAI key", b"sk-", rb"[A-Za-z0-9]{40,}"),
    ("a Slack token", b"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", rb"\d+-[A-Za-z0-9-]{18,}"),
    ("a Slack web hook", b"hooks.slack.com/services/", rb"T\w+/B\w+/\w{20,}"),
    ("a Stripe key", b"sk_live_ rk_live_ whsec_", rb"[A-Za-z0-9]{24,}"),
    ("a Google key", b"AIza", rb"[\w-]{35}(?![\w+-])"),
    ("a Google token", b"GOCSPX- ya29.", rb"[\w-]{28,}"),
    ("a Hugging Face token", b"hf_", rb"[A-Za-z0-9]{34}\b"),
    ("a SendGrid key", b"SG.", rb"[\w-]{22}\.[\w-]{43}"),
    ("a DigitalOcean token", b"dop_v1_ doo_v1_", rb"[0-9a-f]{64}"),
    ("a Docker Hub token", b"dckr_pat_", rb"[\w-]{27,}"),
    ("a Shopify token", b"shpat_ shpss_", rb"[0-9a-f]{32}"),
    ("a Vault token", b"hvs.", rb"[\w-]{24,}"),
    ("an age key", b"AGE-SECRET-KEY-1", rb"[A-Z0-9]{58}"),
    ("a remote worker's token", b"ndw_", rb"[0-9a-f]{64}"),
)
_PREFIXES = [(prefix, rest, label) for label, prefixes, rest in _SHAPES for prefix in prefixes.split()]
_AS_X = bytes(ord("x") if byte in TOKEN_BYTES else ord(" ") for byte in range(256))
_LONG_RUN = b"x" * 20 + b"x*"  # No token is shorter. Spelled out, it is searched for as fast as plain text.
# What may stand before a token: no letter or digit, unless that ends an escape or a terminal's colour.
_BEFORE_TOKEN = rb"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\\u[0-9a-f]{4}|[\[;]\d{1,3}m)\Z"
_PLACEHOLDER = rb"(?i)example|sample|placeholder|redacted|dummy|your[-_]?(api|key|token|own|secret)|x{6}|0{12}"
# The ends of the tokens that GitHub's and Google's manuals print.
_EXAMPLE_ENDS = (b"7710c838347Ae178B4a", b"7710c838347Ae178B4b", b"3HjLn_3NSxAMBWQe", b"WEfRq3CPzqKqqsHI")

_KEY_START = rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# Between a key's lines stand line ends, perhaps escaped, and the quotes or margins of code and of a diff.
_KEY_GAP = rb"""(?:[\s"',#>]|\\++[nr]?|&#1[03];|%0[AD]|(?<=\n)(?:-(?!-)|E )|\+(?=\s))"""
_KEY_HEADER = rb"(?:Version|Comment|Proc-Type|DEK-Info): [^\n\\]*+"
_KEY_LINE = rb"(?:[A-Za-z0-9+/=]|\\/){16,}+"
_KEY = rb"%s((?:(?:%s|%s)*+%s)++(?:%s*+[A-Za-z0-9+/=]{1,15}+(?=%s*+[-=]))*+)" % (
    _KEY_START, _KEY_GAP, _KEY_HEADER, _KEY_LINE, _KEY_GAP, _KEY_GAP
)  # fmt: skip
_SHORTEST_KEY = 60


class Match(NamedTuple):
    """Where a secret stands in some data. `value` is the same wherever and however that secret is written."""

    start: int
    end: int
    value: bytes
    label: str


def find(data: bytes) -> Iterator[Match]:
    """Yield the well-known tokens and the private keys in `data`."""
    long_runs = b" ".join(data[run.start() : run.end()] for run in re.finditer(_LONG_RUN, data.translate(_AS_X)))
    for prefix, rest, label in _PREFIXES:
        if prefix not in long_runs:
            continue
        for token in re.finditer(b"%s(%s)" % (re.escape(prefix), rest), data):
            before = data[max(token.start() - 6, 0) : token.start()]
            group = 2 if token.re.groups == 2 else 0
            if re.search(_BEFORE_TOKEN, before) and not _is_placeholder(token[group or 1]):
                yield Match(token.start(group), token.end(group), token[group], label)
    if b"PRIVATE KEY" in data:
        for key in re.finditer(_KEY, data):
            body = b"".join(_key_lines(key[1]))
            if len(body) >= _SHORTEST_KEY and len(set(body)) > 20:
                yield Match(key.start(1), key.end(1), body, "a private key")


def telling_parts(found: bytes) -> list[str]:
    """Return the parts of a match that give it away: a token whole, or a key's lines.

    Keys of one kind start alike, and are padded alike, so those lines are left out.
    """
    if not found.translate(None, TOKEN_BYTES + b"+"):
        return [found.decode()]
    lines = _key_lines(found)
    return [line.decode() for line in lines[1:] or lines if len(line) >= 32]


def _key_lines(body: bytes) -> list[bytes]:
    plain = re.sub(rb"%s|\\+[nr]|%%0[AD]" % _KEY_HEADER, b"\n", body.replace(b"\\/", b"/"))
    return [line.lstrip(b"+") for line in re.findall(_KEY_LINE, plain)]


def _is_placeholder(body: bytes) -> bool:
    """Whether the part after a prefix was typed by hand: it says so, or is words, or mostly repeats or counts up."""
    if re.search(_PLACEHOLDER, body) or body.endswith(_EXAMPLE_ENDS):
        return True
    if re.fullmatch(rb"[a-z]+\d{0,2}([-_][a-z]+\d{0,2}){2,}|[A-Z]+([-_][A-Z]+){2,}|([A-Z]?[a-z]{3,12}+){4,}", body):
        return True
    in_order = sum(1 for first, second in pairwise(body.lower()) if second - first in (0, 1))
    return len(set(body)) < 4 or in_order > len(body) * 0.8
