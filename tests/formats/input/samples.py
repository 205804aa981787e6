"""Clean files, and the same content in other styles."""

CONFIG = """\
projects:
  - path: /code/café
    name: site
    check: make test
    env: [CI]
    push: true
allow: [dead-path, advisory]
workers:
  night:
    agent: claude
    timeout: 20m
  day:
    agent: claude
    timeout: 20m
night:
  at: "23:30"
  max_tries: 12
"""
FRONT = """\
project: site
title: Fix the café
verify: make test
locks: [src]
priority: 7
retry_safe: false
"""
BATCH = """\
- project: site
  title: Fix the café
  verify: make test
  locks: [src]
  retry_safe: false
- project: site
  title: Another
  verify: make test
  priority: 7
"""
RULE = "class: dead-path\nreason: fruitless\ndecision: snooze\nlength: 7d\nnote: café\n"

# Each has the three keys of a task, `needs`, `locks`, a key of the owner's, and comments that are numbered.
STYLES = {
    "block": """\
# c1
project: site
Title: Mine  # c2
verify: |  # c3
  make test
needs: owner
  # c4
mine: {at: 23:30, n: 0123}
locks:  # c5
  # c6
  - src  # c7
  - "a #b"  # c8
# c9
""",
    "indented": """\
  # c1
  project: site
  title: Mine
  verify: make test  # c2
  needs: owner
  locks: [src,  # c3
    docs]
  mine: {at: 23:30, n: 0123}
""",
    "flow": """\
{"project": "site", "title": "Mine",  # c1
 "verify": "make test", "needs": "owner", "locks": [  # c2
  "src"], mine: {at: 23:30, n: 0123},  # c3
}  # c4
""",
    "anchors": """\
project: site
title: &title Mine  # c1
verify: make test
needs: owner
paths: &paths [src]  # c2
locks: *paths  # c3
mine: {at: 23:30, n: 0123, title: *title}
""",
    "merged": """\
usual: &usual  # c1
  project: site
  needs: owner
  locks: [src]
  state: pending
<<: *usual  # c2
title: Mine
verify: make test
mine: {at: 23:30, n: 0123}
""",
}


def entry(front=FRONT, prose="Some prose.\n"):
    return f"---\n{front}---\n{prose}"
