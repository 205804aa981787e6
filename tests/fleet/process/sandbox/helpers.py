FIX = "echo 42 > answer"


def put(path, text="DECOY\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if text.startswith("#!"):
        path.chmod(0o755)
    return path


def logs(desk):
    return "".join(path.read_text() for path in sorted(desk.home.glob("logs/*/*.log")))


def printed(desk):
    """The lines of the logs that programs printed, without the desk's own."""
    return [line for line in logs(desk).splitlines() if not line.startswith("==")]


def works(desk, script, **keys):
    """Run a night whose child does the task only if every line of the script succeeds."""
    desk.hire(f"set -e\n{script}\n{FIX}".replace("\n", "; "), **keys)
    desk.night()
    assert [entry["state"] for entry in desk.entries()] == ["review"], logs(desk)
    return printed(desk)
