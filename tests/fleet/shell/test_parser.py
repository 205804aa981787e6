"""The commands, words and offsets that the parser finds, and what it says of text that it cannot read."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from fleet.shell import grammar
from fleet.shell.model import ScriptTooComplex, all_commands
from fleet.shell.parser import parse


def outline(chains):
    """Return a script on one line: commas between words, and each body in brackets after its kind."""
    parts = []
    for chain in chains:
        for command, operator in chain:
            words = ",".join(word.text for word in command.words)
            if command.kind == "simple":
                parts.append(words + operator)
            else:
                parts.append(f"{command.kind}[{outline(command.body)}]{operator}")
    return " ".join(parts)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("", ""),
        ("a && b | c || d &\ne # f", "a&& b| c|| d& e;"),
        ("a &&\n  # why\n  b \\\n  c", "a&& b,c;"),
        ("X=1 a 'b c' \"d\"e#f", "X=1,a,'b c',\"d\"e#f;"),
        ("f() ( a ); function g { b; }; f", "function[subshell[a;];]; function[group[b;];]; f;"),
        ("if a; then b; elif c; then d; fi", "if[condition[a;]; branch[b;]; condition[c;]; branch[d;];];"),
        ("if a; then b; else c; fi", "if[condition[a;]; branch[b;]; branch[c;];];"),
        ("case $1 in a|b) c;; *) d;; esac", "case[branch[c;]; branch[d;];];"),
        ("until a; do b; done <f", "while[condition[a;]; branch[b;];];"),
        ("for x do a; done", "for[branch[a;];];"),
        ("! a | b", "condition[a;]| b;"),
        ("[[ -n a && b ]] && ((c))", "[[,-n,a,&&,b,]]&& ((,c,));"),
        ("cat <<END | a\nb\nEND\nc", "cat| a; c;"),
        ("a ${{ b || 'c' }}/d e", "a,${{ b || 'c' }}/d,e;"),
        ("a\r\nb c\r\n", "a; b,c;"),
        # The grammar alone gets each of these wrong.
        ("a >f -x 2>&1 y", "a,-x,y;"),
        ("a >f <<<b", "a;"),
        ("export a=b$\nc $$; d e$; f", "export,a=b$; c,$$; d,e$; f;"),
        ("echo == a ==; b", "echo,==,a,==; b;"),
        ("a ``\nb", "a,``; b;"),
        ("a <>f b", "a,b;"),
        (r"[ \( -f a \) ] && b", r"[,\(,-f,a,\),]&& b;"),
        ("a $b/$c-$d.x e", "a,$b/$c-$d.x,e;"),
        ("a | b | c\nd\ne && f", "a| b| c; d; e&& f;"),
        ("a | b | c\n{\nd\n} >f", "a| b| c; group[d;];"),
        ("a\n\\rm b", "a; \\rm,b;"),
        ("pyt\\\nest a", "pytest,a;"),
    ],
)  # fmt: skip
def test_a_script_is_cut_into_commands_and_words(script, expected):
    assert outline(parse(script)) == expected


def test_substitutions_and_redirections_belong_to_their_command():
    [[(command, _)]] = parse('a "$(b `c`)" <(d) >"$(e)" <<END\n$(f)\nEND')
    assert [outline(script) for script in command.substitutions] == ["b,`c`;", "d;", "e;", "f;"]
    assert [word.text for word in command.redirections] == ['"$(e)"', "END", "$(f)\n"]


@pytest.mark.parametrize("odd", ["é", "{\U0010ffff", "\udcff", "\ud800", "\0", "${{ a\n}}"])
def test_offsets_count_characters_whatever_comes_before(odd):
    script = f"echo {odd}\ncat notes.txt"
    echo, cat = all_commands(parse(script))
    assert echo.words[1].text == odd
    assert cat.words[1] == ("notes.txt", script.index("notes.txt"))


@pytest.mark.parametrize("broken", ["b 'c", "if b; then c", "b; )", "b &&", "fi", "cat <<END\nb", "b; c $("])
def test_all_from_the_line_of_a_syntax_error_is_unparsed(broken):
    *_, last = chains = parse(f"a\n{broken}")
    assert [chain[0].command.kind for chain in chains] in (["simple", "unparsed"], ["unparsed"])
    assert last[0].command.words[0].text.endswith(broken)


def test_commands_after_a_syntax_error_are_kept_as_a_guess():
    assert outline(parse("a\nb; ; c\nd")) == "a; unparsed[b; c; d;];"


def test_random_scripts_give_the_calls_that_bash_makes():
    dice = Random(0)
    lines = [
        "@", "@ | @ | @", "@ && @", "@ >/dev/null x", "{ @\n}", "(@; @)", "if @\nthen @ && @\nfi", "X=1 @ # c",
        "for x in 1\ndo @\ndone", "@ <<END\nb\nEND", "case a in\na) @ | @ | @\n;;\nesac", "@ \\\n 'y z'",
    ]  # fmt: skip
    scripts = []
    for number in range(100):
        first, *rest = "\n".join(dice.choices(lines, k=5)).split("@")
        scripts.append(first + "".join(f"say {number}.{index}{text}" for index, text in enumerate(rest)))
    program = 'say() { echo "$*" >&2; }\n' + "\n".join(scripts)
    called = subprocess.run(["bash"], input=program, text=True, capture_output=True, check=True).stderr.splitlines()
    commands = [command for script in scripts for command in all_commands(parse(script))]
    texts = [" ".join(word.unquoted() for word in command.words) for command in commands if command.kind == "simple"]
    assert "unparsed" not in {command.kind for command in commands}
    assert sorted(text.partition("say ")[2] for text in texts) == sorted(called)


def test_a_long_chain_is_no_deep_nesting():
    [chain] = parse("a && " * 5000 + "a")
    assert len(chain) == 5001


@pytest.mark.parametrize("script", ["( " * 200 + "a" + " )" * 200, "a|" * 3000 + "a", "a" * 200_001], ids=len)
def test_a_script_past_a_limit_is_refused(script):
    with pytest.raises(ScriptTooComplex):
        parse(script)


def test_a_slow_parse_is_stopped_in_any_thread(monkeypatch):
    monkeypatch.setattr(grammar, "MAX_SECONDS", 0.01)
    with ThreadPoolExecutor() as pool, pytest.raises(ScriptTooComplex, match="processor time"):
        pool.submit(parse, ")" * 100_000).result()


def test_the_exception_of_a_signal_handler_comes_through():
    parse("a")
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            parse(")" * 100_000)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def test_threads_parse_at_the_same_time():
    scripts = [f"a{number} && b\n" * 100 for number in range(16)]
    with ThreadPoolExecutor(4) as pool:
        outlines = [outline(chains) for chains in pool.map(parse, scripts)]
    assert outlines == [" ".join([f"a{number}&& b;"] * 100) for number in range(16)]
