import json

DROP = "flaky-escalated-drop.site"


def stuck(desk, count=1, cls="flaky", project="site"):
    """Entries that wait for the owner as `escalated`."""
    first = len(list(desk.home.glob("queue/**/*.md")))
    titles = [f"Case {first + n}" for n in range(count)]
    entries = [{"project": project, "title": title, "class": cls, "verify": "sh test.sh"} for title in titles]
    ids = [entry["id"] for entry in desk.json("add", "--from", "-", stdin=json.dumps(entries))]
    for id in ids:
        desk.run("escalate", id, "stuck")
    return ids


def answer(desk, word, count=1, *flags, **kind):
    ids = stuck(desk, count, **kind)
    desk.run("decide", word, *ids, *flags)
    return ids


def listed(desk, state):
    return [rule["id"] for rule in desk.json("rules")[state]]


def teach(desk, word, *flags):
    """An accepted rule's file."""
    answer(desk, word, 3, *flags)
    (id,) = listed(desk, "offered")
    desk.run("rules", "accept", id)
    return desk.home / "rules" / f"{id}.yaml"


def write_rule(desk, text, name="mine"):
    path = desk.home / "rules" / f"{name}.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def ruled(desk):
    return [event["entry"] for event in desk.events("decided") if event["actor"].startswith("rule:")]
