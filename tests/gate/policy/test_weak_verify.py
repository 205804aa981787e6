import pytest

from gate.policy.weak_verify import weakness


@pytest.mark.parametrize(
    ("verify", "reason"),
    [
        ("timeout 5 grep x f", "it only runs grep,"),
        ("nice -n 5 env A=1 /bin/ls", "it only runs ls,"),
        ("uv run sh -c 'grep a b'", "it only runs grep,"),
        ("grep -q a <<END\nit's\nEND", "it only runs grep,"),
        ("grep 'a;pytest' b # pytest", "it only runs grep,"),
        ('test "$(cat a)" = b', "it only runs test, cat,"),
        ("[[ -f a && -f b ]]", "it only runs [[,"),
        ("case $(cat a) in b) exit 1;; esac", "it only runs cat,"),
        ("# pytest", "it runs nothing"),
        ("sh -c ''", "it runs nothing"),
        ("(pytest; true)", "it cannot fail"),
        ("pytest; exit 0", "it cannot fail"),
        ("bash -c 'pytest || :'", "it cannot fail"),
        ("pytest || { echo failed; }", "it cannot fail"),
        ("cd web && (pytest || true)", "it cannot fail"),
        ("cd web && export A=1 && sh -c 'pytest || true'", "it cannot fail"),
        ("cd web && for name in a b; do pytest $name || true; done", "it cannot fail"),
        ("pytest || true; status=$?", "it cannot fail"),
        ("pytest | (cat)", "its last command, cat"),
        ("pytest | sh -c 'tail -1'", "its last command, tail"),
        (r"[ \( -f a -o -f b \) ]", "it only runs [,"),
        (r"[ a \< b ] && pytest || true", "it cannot fail"),
        ("time { grep a b; }", "it only runs grep,"),
        ("grep a <>b", "it only runs grep,"),
        ("timeout 9 pytest | tee log", "its last command, tee"),
    ],
)
def test_a_weak_command_gets_its_reason(verify, reason):
    assert reason in weakness(verify)


@pytest.mark.parametrize(
    "verify",
    [
        "timeout 5 pytest",
        "pytest && { date; echo ok; }",
        "pytest || { echo failed; exit 1; }",
        "grep -q ok <(python a.py)",
        "grep -q ok <<END\n$(python a.py)\nEND",
        "test '$(' = \"$(python a.py)\"",
        "python - <<END\nprint(1); true\nEND",
        "pytest && (ruff || true)",
        "cd web && (date; pytest)",
        "pytest | (cat; python judge.py)",
        "pytest || exit 1; passed=yes",
        "output=$(pytest)",
        "check() ( pytest ); check",
    ],
)
def test_a_command_that_runs_code_and_can_fail_is_not_weak(verify):
    assert weakness(verify) is None


@pytest.mark.parametrize("verify", ["grep 'a", "sh -c 'grep ('", "( " * 500 + "true" + " )" * 500], ids=len)
def test_a_command_that_cannot_be_parsed_is_left_to_the_shell(verify):
    assert weakness(verify) is None
