"""Text that means something to every program that meets it. Its shell only makes the file `ran` in the test's HOME."""

import re
from html.parser import HTMLParser

from nightdesk.server.page import render

SHELL = "'$(cd;>ran)'\"`cd;>ran`\""
MARKUP = "{{7*7}}<x-tag>[red]*em*"
ESCAPES = "\x1b[41m\x1b]0;t\x07\x9b41m\u202e\r"
LINES = "\nFORGED\u2028FORGED"

SHORT = f"-n{SHELL}{MARKUP}"
NAME = f"{SHORT}\x9b41m\u202e"  # The config takes no line break in a name.
FILE = f"{SHORT}{ESCAPES}{LINES}"
DOCUMENT = FILE.replace("{{7*7}}", "")  # With these, the lens would take it for a template and pass it over.
BRANCH = f"-b{SHELL}{{{{7}}}}<x-tag>\x9b\u2028FORGED\u3000"  # git takes no *, [, space or ASCII control.
TEXT = (
    f"{FILE} ![i](x:pic) [a](x:link) &lt; {{% raw %}} @everyone @owner Fixes #1\n"
    "/close\n```\n# FORGED\n::error::FORGED\n</textarea></title><script>ran()</script>"
)

_OWN_STYLE = re.compile(r"\x1b\[(?:[012]|3[1-6])m")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORGED = re.compile(r"^(?:# |::error::)?FORGED.*|^/close.*", re.MULTILINE)


def assert_plain(text, *, lines=True):
    """Nothing for a terminal to obey, no template evaluated, and no line that could pass for the desk's own."""
    assert not _CONTROL.findall(_OWN_STYLE.sub("", text)), text
    assert "49<" not in text and "49&lt;" not in text, text
    assert not (lines and _FORGED.findall(text)), text


class Html(HTMLParser):
    """A page as a parser reads it."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(source.replace(f"<script>{render._SCRIPT}</script>", "", 1))  # The page's own is no user's text.
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("href", "src", "action")]

    def handle_data(self, data):
        self.text += data

    def assert_inert(self):
        assert not self.tags & {"x-tag", "script", "img", "em"}
        assert not [link for link in self.links if link.startswith("x:")]
        assert_plain(self.text, lines=False)
