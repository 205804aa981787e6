"""The paths that the parser's callers find in a command: those that it names, and those that it needs."""

import pytest

from drain.contract.named_paths import paths_named_by
from lenses.dead_path.configs.shell import needs


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("pytest tests/a.py::case", "tests/a.py"),
        ("tool --file=./a.py,b.py", "a.py"),
        ("python -m unittest pkg.test_a.Case", "pkg/test_a.py"),
        ("sh 'my tests/a.sh'", "my tests/a.sh"),
        ("sh my\\ tests/a.sh", "my tests/a.sh"),
        ("tool <expected.txt", "expected.txt"),
        ('cd "my app" && cd tests && sh a.sh', "my app/tests/a.sh"),
        ("(cd a); cd b; sh ../c/d.sh", "c/d.sh"),
        ("bash -ec 'cd web && node a.js'", "web/a.js"),
        ("sh <<END\ncd web\nnode a.js\nEND", "web/a.js"),
        ("python -c \"open('a b.txt')\"", "a b.txt"),
        ("cd web; node a.js 'never closed", "web/a.js"),
        ("cd web; " + "( " * 200 + "node a.js" + " )" * 200, "web/a.js"),
    ],
)
def test_a_command_names_a_path(command, path):
    assert path in paths_named_by(command)


def test_no_path_outside_the_checkout_is_named():
    assert not {"/bin/sh", "../a", "..", "."} & paths_named_by("/bin/sh ../a .. .")


@pytest.mark.parametrize(
    ("script", "paths"),
    [
        ("echo é\udcff ${{ a || b }}; timeout 5 sh 'a.sh'", ["a.sh"]),
        ("f() ( ./a.sh ); uv run b.py >log", ["./a.sh", "b.py"]),
        ('v="$(cat VERSION)"; d=$(cd .. && pwd); ./a.sh', ["VERSION", "..", "./a.sh"]),
        ("./a\\\n.sh; sh \\\n b.sh", ["b.sh"]),
        ("cd web; ./a.sh", ["web"]),
        ("if ./a.sh; then ./b.sh; fi; { ./c.sh; } || true", ["./b.sh"]),
        ("env -C web ./a.sh; uv run --cache-dir tmp/cache b", []),
        ("case $1 in docs/a) ;; esac; files=(\n docs/b\n)", []),
        ('a="$(cat a 2>/dev/null)"; b="$(cat b | head -1 || echo 0)"; cat c | head', ["c"]),
        ("npx @scope/tool; bunx owner/tool; pipx run owner/tool; npx ./tool; npx bin/a.js", ["./tool", "bin/a.js"]),
        # Each of these has one kind of word that makes a script worth parsing.
        ("A=1 'bin/tool'", ["bin/tool"]),
        ("python a.py;", ["a.py"]),
        ("pushd web", ["web"]),
        ("v=`cat VERSION`", ["VERSION"]),
        ("mv a b", ["a"]),
        ("pip install -r needs.txt", ["needs.txt"]),
        ("cargo test --manifest-path Other.toml", ["Other.toml"]),
        ("docker build -f Otherfile .", ["Otherfile"]),
        ("./a.sh\n& (cd web)\n./b.sh", ["./a.sh"]),
    ],
)
def test_a_script_needs_paths_at_their_offsets(script, paths):
    words = [needed.word for needed in needs(script)]
    assert [word.text for word in words] == paths
    assert all(script.startswith(word.text, word.start) for word in words)
