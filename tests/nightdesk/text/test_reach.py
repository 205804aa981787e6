"""No id, name, path or revision reaches the canary, which lies beside the home and would pass for anything in it."""

import json
import re
import shlex
import shutil
from http.client import HTTPConnection
from urllib.parse import quote

import anyio
import click
import httpx
import msgspec
import pytest
from mcp import Client

from fleet.home import Home
from nightdesk.api.worker import WorkerApi
from nightdesk.server.remote import calls, tools
from tests.nightdesk.text.calls import CALLS, commands, filled
from tests.nightdesk.text.conftest import VERIFY
from tests.nightdesk.text.hostile import NAME, TEXT, assert_plain

pytestmark = pytest.mark.slow

SECRET = "canary-sings"
_TEXT_TYPES = (click.types.StringParamType, click.DateTime)


@pytest.fixture
def outside(desk, tmp_path):
    """Fails the test if anything beside the home was made or changed."""
    (folder := tmp_path / "outside").mkdir()
    entry = f"---\nproject: {json.dumps(NAME)}\ntitle: {SECRET}\nverify: sh test.sh\n---\n"
    for suffix in ("", ".md", ".html", ".yaml", ".jsonl", ".1.log", ".1.diff"):
        (folder / f"canary{suffix}").write_text(entry)
    (folder / "letters").write_text(json.dumps({"verb": "note", "id": "free", "text": SECRET}) + "\n")

    def look():
        beside = [path for path in tmp_path.iterdir() if path != desk.home]
        return {path: path.is_file() and path.read_bytes() for path in [*beside, *folder.iterdir()]}

    before = look()
    yield folder
    assert look() == before
    written = [path for name in ("queue", "traces", "reports") for path in (desk.home / name).rglob("*")]
    assert [p for p in written if p.is_file() and not p.is_symlink() and SECRET.encode() in p.read_bytes()] == []


def ways(outside):
    """From a folder of the home, from anywhere, and as git's option."""
    return ["../../outside/canary", f"{outside}/canary", f"--output={outside}/canary"]


def _replaced(command, words, param, value):
    """The call's words, with one parameter set to `value`."""
    given = command.make_parser(click.Context(command)).parse_args(list(words))[0]
    options, arguments = [], []
    for each in command.params:
        found = value if each is param else given.get(each.name)
        values = [word for word in (found if isinstance(found, list | tuple) else [found]) if isinstance(word, str)]
        if isinstance(each, click.Argument):
            arguments += values
        else:
            options += [each.opts[0]] if found is True else [f"{each.opts[0]}={word}" for word in values]
    return [*options, "--", *arguments]


@pytest.mark.parametrize("name", CALLS)
def test_no_argument_of_a_command_reaches_out(world, desk, outside, name):
    """Those that are declared as paths, and --home and --from, are the caller's own to choose."""
    command = commands()[name]
    for param in command.params:
        if isinstance(param.type, _TEXT_TYPES) and param.name not in ("home", "source", "remote"):
            for value in [*ways(outside), TEXT, "a\udcff"]:
                words = _replaced(command, filled(CALLS[name][0], world), param, value)
                result = desk.type(name, *words)
                assert SECRET not in result.output, words
                assert_plain(result.output, lines=name != "logs")


@pytest.mark.parametrize("flag", ["--lock", "--protect"])
@pytest.mark.parametrize("path", ["..", "a/../../b", "/etc"])
def test_locks_and_protect_name_only_what_is_in_the_repository(desk, flag, path):
    for words in (["add", "--project", NAME, "--title", "x", "--verify", VERIFY], ["edit", "free"]):
        assert "not a path inside the repository" in desk.run(*words, flag, path, status=2).stderr


def _requests(offered, world, outside):
    """Each verb, with each of its text fields in turn set to each way out. `release` and `escalate` come last."""
    usual = {"id": "held", "token": world.token, "project": NAME, "title": "x", "verify": VERIFY, "message": "sent"}
    for verb in sorted(offered, key=("release", "escalate").__contains__):
        fields = msgspec.structs.fields(offered[verb])
        sound = {field.name: usual.get(field.name, "x") for field in fields if field.required}
        sound |= {"seconds": 0} if verb == "wait" else {}
        for field in (field for field in fields if "str" in str(field.type)):
            for value in [*ways(outside), "a\0b"]:
                yield verb, sound | {field.name: [value] if "list" in str(field.type) else value}


def test_no_field_of_the_remote_gate_reaches_out(world, desk, outside, url):
    headers = {"Authorization": f"Bearer {desk.json('token', 'issue', 'w')['token']}"}
    with httpx.Client(base_url=url, headers=headers, trust_env=False, verify=False) as client:
        for verb, fields in _requests(calls.ROUTES, world, outside):
            response = client.post(f"/v1/{verb}", json=fields)
            assert response.status_code in (200, 400, 409) and SECRET not in response.text, (
                verb,
                fields,
                response.text,
            )
        assert client.post("/v1/show", json={"id": "won"}).json()["title"] == TEXT


def test_no_argument_of_an_mcp_tool_reaches_out(world, desk, outside):
    async def ask():
        home = Home(desk.home)
        async with Client(tools.build_server(calls.STDIO_TOOLS, lambda: WorkerApi(home, "w"), home)) as mcp:
            for verb, fields in _requests(calls.STDIO_TOOLS, world, outside):
                said = (await mcp.call_tool(verb, fields)).content[0].text
                assert SECRET not in said and "a bug" not in said, (verb, fields)
            assert (await mcp.call_tool("show", {"id": "won"})).structured_content["title"] == TEXT

    anyio.run(ask)


def test_no_route_or_form_of_the_page_reaches_out(desk, outside, url):
    with httpx.Client(base_url=url, follow_redirects=True, trust_env=False, verify=False) as client:
        token = re.search(r'name="token" value="(.*?)"', client.get(desk.run("serve", "--link").stdout.strip()).text)[1]
        for value in [*ways(outside), "a\0b", TEXT]:
            for route in ("", "entries/", "reports/"):
                for path in (quote(value), quote(value, safe="")):
                    raw = HTTPConnection(url.removeprefix("http://"))  # httpx would resolve the dots itself.
                    raw.request(
                        "GET", f"/{route}{path}", headers={"Cookie": f"nightdesk={client.cookies['nightdesk']}"}
                    )
                    assert raw.getresponse().status == 404, (route, path)
                    raw.close()
            forms = [
                ("/", {"accept": value}),
                ("/", {"decline": value}),
                ("/", {f"shown:{value}": "1 group", "answer:group": "drop"}),
                ("/proposals", {"id": value, "version": "1", "drop": "yes"}),
                ("/proposals", {"text": "x", "project": value}),
            ]
            for path, fields in forms:
                page = client.post(path, data=fields | {"token": token}).text
                assert "That did not work" in page or "is gone or cannot be read" in page, fields
                assert SECRET not in page and "a bug" not in page and "<x-tag>" not in page


def test_no_line_of_an_outbox_reaches_out(desk, outside):
    letters = []
    for value in [*ways(outside)[:2], "a\0b"]:
        letters += [{"verb": verb, "id": value, "text": "x"} for verb in ("note", "propose", "escalate")]
        terms = [{"id": value}, {"project": value}, {"after": [value]}, {"locks": [value]}, {"protect": [value]}]
        letters += [{"verb": "add", "drafts": [{"title": "x", "verify": VERIFY, **each}]} for each in terms]
    (outbox := desk.home / "letters").write_text("".join(f"{json.dumps(letter)}\n" for letter in letters))
    before = len(desk.events("refused")), len(desk.entries())
    desk.hire(f'cat {shlex.quote(str(outbox))} > "$NIGHTDESK_OUTBOX"', "day")
    desk.run("work", "--as", "day", "--max-entries", "1")
    assert (len(desk.events("refused")) - len(letters), len(desk.entries())) == before


@pytest.mark.parametrize(
    "script",
    [
        'ln -s {0} folder; ln -s {0}/canary file; ln -s {0}/canary .gitignore; ln -sf {0}/letters "$NIGHTDESK_OUTBOX"',
        'rm -rf .git; ln -s {0} .git; ln -sf {0}/canary guide.md; ln -s {0} "$TMPDIR/folder"; chmod 0 "$TMPDIR"',
        'here=$PWD; cd ..; rm -rf "$here"; ln -s {0} "$here"',
    ],
    ids=["in its files", "as its .git", "as its checkout"],
)
def test_a_childs_links_are_not_followed(desk, outside, script):
    desk.hire(script.format(outside), "day")
    [tried] = desk.json("work", "--as", "day", "--max-entries", "1")["tries"]
    assert (tried["id"], tried["outcome"]) == ("free", "fruitless")
    assert SECRET not in json.dumps(desk.json("logs", "free"))


def test_links_in_the_home_are_not_followed(desk, outside, url):
    night = desk.home / "logs" / str(desk.date)
    links = {"queue/linked.md": ".md", "queue/closed/shut.md": ".md", "reports/2027-01-01.html": ".html"}
    links |= {night / "free.1.log": ".1.log", night / "won.1.diff": ".1.diff"}
    for link, suffix in links.items():
        (desk.home / link).symlink_to(outside / f"canary{suffix}")
    (desk.home / "logs" / "2020-01-01").symlink_to(outside)  # old enough to be cleared
    (desk.home / "work" / "tries" / "left").symlink_to(outside)
    reads = [
        "list --all",
        "show linked",
        "show shut",
        "note linked x",
        "logs free",
        "logs won --diff",
        "logs won --json",
    ]
    for words in reads:
        assert SECRET not in desk.type(*words.split()).output, words
    assert "queue/linked.md" in desk.type("list").stderr
    desk.run("pause", "--", NAME)
    assert SECRET not in desk.next_night()
    with httpx.Client(base_url=url, follow_redirects=True, trust_env=False, verify=False) as client:
        client.get(desk.run("serve", "--link").stdout.strip())
        for path in ("/entries/linked", "/reports/2027-01-01", "/board"):
            assert SECRET not in client.get(path).text


def test_each_project_has_a_mirror_of_its_own_inside_the_home(world, desk, outside):
    names = ["..", ".", "-", "長" * 30 + "a", "長" * 30 + "b"]
    shutil.rmtree(desk.home / "work")
    desk.configure(projects=[{"path": str(world.repo.path), "name": name} for name in names])
    desk.run("night", "--dry-run")
    assert len(list(desk.home.glob("work/mirrors/*"))) == len(names)


@pytest.mark.parametrize("name", ["../x", "owner: retry", "-n"])
def test_a_workers_name_is_no_path_and_cannot_sign_as_the_owner(desk, name):
    desk.hire("true", name)
    assert "config.yaml:" in desk.run("night", "--dry-run", status=2).stderr


def test_no_key_of_a_project_is_an_option_to_git(world, desk, outside):
    option, clone = f"--upload-pack=touch {outside}/ran", str(world.repo.path)
    keys = [{"url": option}, {"url": clone, "base": option}, {"path": clone, "base": option}]
    keys += [{"path": clone, "remote": option, "push": True}]
    desk.configure(projects=[{"name": f"p{number}", **each} for number, each in enumerate(keys)])
    assert [step["action"] for step in desk.json("night", "--dry-run")["steps"]] == ["skip"] * len(keys)
    desk.run("doctor", "--quick", status=1)
