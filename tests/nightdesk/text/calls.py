"""How each command is called on the hostile desk. A new command fails a test until it is named here."""

import click

from nightdesk.cli import cli
from tests.nightdesk.text.conftest import VERIFY
from tests.nightdesk.text.hostile import NAME, TEXT

TOKEN = "<token>"
_TASK = ["--project", NAME, "--title", TEXT, "--facts", TEXT, "--verify", VERIFY]

# Run in order, with TOKEN standing for w's lease on `held`. `sent` is in the inbox of `host`, and `free` is workable.
CALLS = {
    "accept": [["sent", "--as", "host"]],
    "add": [_TASK],
    "ask": [[*_TASK, "--as", "w"]],
    "assign": [["free", "host"]],
    "attend": [["--as", "w", "--", NAME]],
    "board": [[]],
    "brief": [[], ["--report"]],
    "chores": [[]],
    "claim": [["free", "--as", "other"]],
    "decide": [["retry", "asked", "--note", TEXT], []],
    "deliver": [[]],
    "diff": [["won"], ["stuck"]],
    "doctor": [["--quick"]],
    "edit": [["free", "--title", TEXT + "."]],
    "escalate": [["free", "--", TEXT]],
    "finish": [["held", "--token", TOKEN]],
    "inbox": [["--as", "host"]],
    "init": [["--no-input", "<repo>"]],
    "list": [["--all"]],
    "logs": [["stuck"], ["stuck", "--diff"]],
    "night": [["--dry-run"]],
    "note": [["free", "--", TEXT]],
    "pause": [["--", NAME]],
    "plan": [[]],
    "propose": [["free", "--", TEXT]],
    "rank": [["idea", "1", "--verify", VERIFY]],
    "release": [["held"]],
    "remove": [["--", NAME]],
    "renew": [["held", "--token", TOKEN]],
    "reopen": [["closed"]],
    "reply": [["sent", "--as", "host", "--", TEXT]],
    "resume": [["--", NAME]],
    "rules": [["revoke", "mine"], []],
    "scan": [[], ["<repo>"]],
    "schedule": [["--systemd"], ["--cron"], ["--launchd"]],
    "serve": [["--link"]],
    "show": [["stuck"], ["won"], ["unvouched"]],
    "stats": [[]],
    "stop": [["w"]],
    "token": [["issue", "far"], ["list"]],
    "try": [["stuck"], ["stuck", "--again"]],
    "verify": [["stuck"]],
    "work": [["--as", "day", "--max-entries", "1", "--max-idle", "1"]],
}
ELSEWHERE = {
    "demo": "it prints only its own repositories' text",
    "mcp": "test_reach.py calls its tools",
}


def commands():
    context = click.Context(cli)
    return {name: cli.get_command(context, name) for name in cli.list_commands(context)}


def filled(words, world):
    return [{TOKEN: world.token, "<repo>": str(world.repo.path)}.get(word, word) for word in words]
