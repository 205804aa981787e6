from tests.gate.rules.helpers import listed, ruled

HOOK = ".githooks/pre-commit"


def test_a_rule_approves_the_same_hook_again_but_not_once_its_code_changes(desk, repo):
    def switch_off():
        (repo.path / ".git/hooks/pre-commit").unlink()
        desk.next_night()
        return desk.entries()[-1]

    repo.write({HOOK: "#!/bin/sh\n"})
    (repo.path / HOOK).chmod(0o755)
    repo.commit()
    desk.night()
    for time in range(3):
        entry = switch_off() if time else desk.entries()[-1]
        desk.run("decide", "approve", entry["id"])
        desk.next_night()
    desk.run("rules", "accept", *listed(desk, "offered"))

    same = switch_off()
    assert (same["state"], ruled(desk)) == ("done", [same["id"]])
    repo.commit({HOOK: "#!/bin/sh\necho new\n"})
    assert (switch_off()["needs"], ruled(desk)) == ("owner", [same["id"]])
