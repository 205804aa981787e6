HOSTILE = "[bold red]x[/] \x1b]0;owned\x07\x1b[2J \x9b1m"


def stuck(desk, *flags, why="stuck", **terms):
    id = desk.add(*flags, **terms)
    desk.run("escalate", id, why)
    return id


def asked(desk):
    """The ids in each group, by its reason."""
    return {group["reason"]: [item["id"] for item in group["entries"]] for group in desk.json("decide")["groups"]}


def answers(desk):
    (group,) = desk.json("decide")["groups"]
    return [choice["answer"] for choice in group["choices"]]


def standing(desk, id):
    """All that `show` tells, but for what every write changes."""
    return desk.show(id) | {"version": None}


def reviews(desk, repo, *names):
    """A night repairs a dead link in each of these files, on one branch."""
    repo.commit({"docs/guide.md": "# Start\n\nHere.\n", **dict.fromkeys(names, "[a](docs/guide.md)\n")})
    repo.move("docs/guide.md", "docs/manual.md")
    desk.night()
    return [entry["id"] for entry in desk.entries()]
