from fleet.home import Home
from gate.model.entry_file import digest
from gate.storage.batch import Gate

PLAIN = "---\nproject: site\ntitle: By hand\nverify: make test\n---\n"


def gate_of(desk):
    return Gate(Home(desk.home))


def file_of(desk, id):
    return desk.home / "queue" / f"{id}.md"


def write(desk, id, text=PLAIN):
    path = file_of(desk, id)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def change(desk, id, old, new):
    text = file_of(desk, id).read_text()
    assert old in text
    write(desk, id, text.replace(old, new))


def claim(desk, *args, name="ann"):
    return desk.json("claim", *args, "--as", name)["token"]


def ids(desk, *flags):
    return [entry["id"] for entry in desk.json("list", *flags)]


def queue(desk):
    """Every entry's file, by its path in queue/."""
    folder = desk.home / "queue"
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.md")}


def refused(desk, *args, status=3, **options):
    """The message of a command that must change no entry."""
    before = queue(desk)
    message = desk.run(*args, status=status, **options).stderr
    assert queue(desk) == before
    return message


def assert_agreement(desk):
    """The files are exactly those that the trace last stamped, and `seq` has no gap."""
    events = desk.events()
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    stamps = {event["entry"]["id"]: event["entry"] for event in events if event["type"] == "entry"}
    assert {name: digest(data) for name, data in queue(desk).items()} == {
        f"{'closed/' if stamp['state'] in ('done', 'dropped') else ''}{id}.md": stamp["digest"]
        for id, stamp in stamps.items()
    }
