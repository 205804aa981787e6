"""Turns tree-sitter's tree of a shell script into chains of commands.

The grammar finds the tokens, the quoting and the nesting. Its grouping of tokens into words and commands is not used,
because it goes wrong without an error: it cuts `$a/$b-$c` in two, gives the `-x` of `a >f -x` to the redirection, and
can join the lines after `a | b | c`. So tokens that touch make a word here, and a line break ends a command.
"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from fleet.shell.grammar import pipe_offsets, syntax_tree
from fleet.shell.model import Chain, ChainLink, CommandKind, ScriptTooComplex, ShellCommand, ShellWord, all_commands

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 100

# Types of node, as the grammar names them.
_FLATTENED = frozenset(
    """list pipeline redirected_statement command command_name declaration_command unset_command variable_assignments
    file_redirect heredoc_redirect do_group elif_clause else_clause ERROR""".split()
)
_COMPOUND_KINDS: dict[str, CommandKind] = {
    "compound_statement": "group",
    "subshell": "subshell",
    "function_definition": "function",
    "if_statement": "if",
    "case_statement": "case",
    "for_statement": "for",
    "c_style_for_statement": "for",
    "while_statement": "while",
    "negated_command": "condition",
}
_JOINING = frozenset({"&&", "||", "|", "|&"})
_ENDING = frozenset({";", "&", ";;", ";&", ";;&"})
_REDIRECTING = frozenset({"<", ">", ">>", "&>", "&>>", "<&", ">&", ">|", "<<", "<<-"})
_IGNORED = frozenset({"comment", "file_descriptor", "<&-", ">&-", "heredoc_end", "\n"})
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_PART_AFTER: dict[str, CommandKind] = {
    **dict.fromkeys(("if", "elif", "while", "until"), "condition"),
    **dict.fromkeys(("then", "else", "do"), "branch"),
}
_MISPLACED_WORDS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}"})
_CONTINUATION = re.compile(r"\\\r?\n")


def parse(script: str) -> list[Chain]:
    """Return the chains of a script, which may hold any characters. Raises ScriptTooComplex.

    All from the statement with the first syntax error is one command of the kind `unparsed`. That includes the few
    valid forms that the grammar lacks, so it means "unknown", not "wrong".
    """
    root = syntax_tree(script)
    chains = _script_chains(script, root)
    if chains and chains[-1][0].command.kind == "unparsed" and script.count("|") > 1:
        # The lines that the grammar joins after `a | b | c` may have held keywords. It reads `a ; b ; c` correctly.
        return _script_chains(script, syntax_tree(script, hidden_pipes=pipe_offsets(root)))
    return chains


def _script_chains(script: str, root: "Node") -> list[Chain]:
    statements = [root] if root.is_error else root.children
    chains = _ChainBuilder(script, 0).build(statements)
    errors = [statement.start_byte for statement in statements if statement.has_error]
    errors += [command.start for command in all_commands(chains) if _starts_with_misplaced_word(command)]
    if not errors and not root.has_error:
        return chains
    # The shell reads a whole line before it runs any of it.
    line_start = script.rfind("\n", 0, min(errors, default=0)) + 1
    sound = [chain for chain in chains if chain[0].command.start < line_start]
    if sound and _reaches(sound[-1], line_start):
        line_start = sound.pop()[0].command.start
    return [*sound, _unparsed(script, line_start, chains[len(sound) :])]


def _starts_with_misplaced_word(command: ShellCommand) -> bool:
    """Whether the grammar took a keyword for a program, as it does with a `fi` that closes nothing."""
    return command.kind == "simple" and bool(command.words) and command.words[0].text in _MISPLACED_WORDS


def _reaches(chain: Chain, offset: int) -> bool:
    return any(word.start >= offset for command in all_commands([chain]) for word in command.words)


def _unparsed(script: str, start: int, guess: list[Chain]) -> Chain:
    command = ShellCommand("unparsed", start, guess)
    command.words.append(ShellWord(script[start:], start))
    return [ChainLink(command, ";")]


def _flattened(nodes: Sequence["Node"]) -> Iterator["Node"]:
    """Yield the tokens and compound commands under `nodes`, in order. A long chain is too deep for recursion."""
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if node.type in _FLATTENED:
            stack.extend(reversed(node.children))
        elif not node.is_missing:
            yield node


class _ChainBuilder:
    """Builds the chains of one script, body or substitution from its nodes."""

    def __init__(self, script: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise ScriptTooComplex("it is nested too deeply")
        self._script = script
        self._depth = depth
        self._chains: list[Chain] = []
        self._chain: Chain = []
        self._command: ShellCommand | None = None
        self._token_end = 0
        self._open_words: list[ShellWord] | None = None  # The list whose last word a touching token would extend.
        self._redirecting = False

    def build(self, nodes: Sequence["Node"]) -> list[Chain]:
        for node in _flattened(nodes):
            self._add(node)
        self._end_command(";")
        if self._chain:  # It ends in an operator, which is a syntax error.
            self._chains.append(self._chain)
        return self._chains

    def _add(self, node: "Node") -> None:
        node_type = node.type
        if node_type == ";":
            node_type = self._script[node.start_byte]  # It may be a hidden pipe.
        gap = self._script[self._token_end : node.start_byte]
        self._token_end = node.end_byte
        if "\\" in gap:
            gap = _CONTINUATION.sub("", gap)
        if gap:
            self._open_words = None
        if node_type == "heredoc_body":
            self._redirecting = True
        elif "\n" in gap and node_type != "heredoc_end":
            self._end_command(";")

        if node_type in _JOINING:
            self._end_command(node_type)
        elif node_type in _ENDING:
            self._end_command("&" if node_type == "&" else ";")
        elif node_type in _REDIRECTING:
            self._redirecting = True
            self._open_words = None
        elif node_type == "test_command" or (node_type == "compound_statement" and node.children[0].type == "(("):
            self._add_test(node)
        elif node_type in _COMPOUND_KINDS:
            self._command = self._compound(node)  # This drops the `time` of `time (...)`.
        elif node_type not in _IGNORED:
            self._add_token(node)

    def _end_command(self, operator: str) -> None:
        if self._command is None:
            return
        self._chain.append(ChainLink(self._command, operator))
        self._command = None
        self._open_words = None
        self._redirecting = False
        if operator not in _JOINING:
            self._chains.append(self._chain)
            self._chain = []

    def _add_token(self, node: "Node") -> None:
        """Add a word to the present command, or extend the word that it touches."""
        if self._command is None:
            self._command = ShellCommand("simple", node.start_byte)
        word = self._word(node)
        if self._open_words:
            head = self._open_words.pop()
            word = ShellWord(head.text + word.text, head.start)
        else:
            self._open_words = self._command.redirections if self._redirecting else self._command.words
        self._open_words.append(word)
        self._redirecting = False
        if "(" in word.text or "`" in word.text:
            self._command.substitutions += self._substitutions(node)

    def _add_test(self, node: "Node") -> None:
        """Add `[ ... ]`, `[[ ... ]]` or `(( ... ))` as a simple command. The operators inside it are plain words."""
        stack = list(reversed(node.children))
        while stack:
            part = stack.pop()
            if part.type.endswith("_expression"):
                stack.extend(reversed(part.children))
            else:
                self._open_words = None
                self._add_token(part)

    def _compound(self, node: "Node") -> ShellCommand:
        command = ShellCommand(_COMPOUND_KINDS[node.type], node.start_byte)
        children = node.children
        if command.kind in ("group", "subshell"):
            command.body = self._nested(children[1:-1])
        elif command.kind == "condition":
            command.body = self._nested(children[1:])
        elif command.kind == "function":
            command.words = [self._word(name) for name in node.children_by_field_name("name")]
            command.body = self._nested(node.children_by_field_name("body"))
        else:
            self._fill_control_flow(command, children)
        return command

    def _fill_control_flow(self, command: ShellCommand, children: list["Node"]) -> None:
        """Cut an `if`, `case` or loop into conditions and branches. What it chooses by or loops over is its words."""
        parts: list[tuple[CommandKind, int, list[Node]]] = []
        for node in _flattened(children):
            if node.type in _PART_AFTER:
                parts.append((_PART_AFTER[node.type], node.start_byte, []))
            elif node.type == "case_item":
                parts.append(("branch", node.start_byte, _after_patterns(node)))
            elif node.type == "compound_statement" and not parts:  # for ((...)) { ...; }
                parts.append(("branch", node.start_byte, [node]))
            elif node.type in ("fi", "done", "esac"):
                break
            elif parts:
                parts[-1][2].append(node)
            elif node.is_named and node.type != "comment":
                command.words.append(self._word(node))
                command.substitutions += self._substitutions(node)
        for kind, start, nodes in parts:
            part = ShellCommand(kind, start, self._nested(nodes))
            command.body.append([ChainLink(part, ";")])

    def _substitutions(self, word: "Node") -> Iterator[list[Chain]]:
        stack = [word]
        while stack:
            node = stack.pop()
            if node.type in _SUBSTITUTIONS:
                yield self._nested(node.children[1:-1])
            else:
                stack.extend(reversed(node.children))

    def _nested(self, nodes: Sequence["Node"]) -> list[Chain]:
        return _ChainBuilder(self._script, self._depth + 1).build(nodes)

    def _word(self, node: "Node") -> ShellWord:
        text = self._script[node.start_byte : node.end_byte]
        return ShellWord(text.replace("\\\n", ""), node.start_byte)


def _after_patterns(case_item: "Node") -> list["Node"]:
    children = case_item.children
    for index, child in enumerate(children):
        if child.type == ")":
            return children[index + 1 :]
    return []
