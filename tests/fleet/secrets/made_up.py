"""Made-up credentials. They are put together here, so that no scanner takes the tests for a leak."""

import base64
import random
import string
import textwrap


def letters(length, seed=0, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def github_token(seed=0):
    return "ghp" + "_" + letters(36, seed)


def private_key(seed=0):
    body = base64.b64encode(bytes(48) + random.Random(seed).randbytes(200)).decode()
    kind = "RSA PRIVATE" + " KEY"
    return "\n".join([f"-----BEGIN {kind}-----", *textwrap.wrap(body, 64), f"-----END {kind}-----", ""])
