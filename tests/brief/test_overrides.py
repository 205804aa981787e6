from importlib.resources import files

import pytest

from brief.render import html_report, note, report
from tests.brief.nights import busy, night, red


def test_overrides_replace_the_note_and_the_report(tmp_path):
    (tmp_path / "note.txt.j2").write_bytes(
        b"\xef\xbb\xbfMoin.\r\n{{ facts.reviews|length|plural('Zweig', 'Zweige') }}\r\n"
    )
    (tmp_path / "report.md.j2").write_text("# {{ facts.night }}, {{ details.limits[0].limit ~ '*' }}")
    assert note(busy(), tmp_path) == "Moin.\n3 Zweige"
    assert report(busy(), tmp_path) == "# 2026-03-10, max_tries\\*\n"


def test_copies_of_the_built_in_templates_change_nothing(tmp_path):
    for name in ("note.txt.j2", "report.md.j2", "report.html.j2"):
        (tmp_path / name).write_bytes((files("brief") / "templates" / name).read_bytes())
    assert note(busy(), tmp_path) == note(busy(), tmp_path / "absent") == note(busy())
    assert report(busy(), tmp_path) == report(busy())
    assert html_report(busy(), [], tmp_path) == html_report(busy(), [])


def test_an_override_of_the_page_is_escaped_and_a_broken_one_is_told(tmp_path):
    (tmp_path / "report.html.j2").write_text("<h1>{{ facts.night ~ '<' }}</h1>")
    assert html_report(busy(), [], tmp_path) == "<h1>2026-03-10&lt;</h1>\n"
    (tmp_path / "report.html.j2").write_text("{{ 1 / 0 }}")
    for text in (note(night(), tmp_path), html_report(night(), [], tmp_path)):
        assert "templates/report.html.j2 was not used: division by zero" in text


def test_an_override_too_long_for_one_channel_is_no_fault(tmp_path):
    (tmp_path / "note.txt.j2").write_text("word " * 100)
    assert note(busy(), tmp_path, limit=80) == "Needs you: 3 reviews, 3 decisions, 1 other thing. See nightdesk brief"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"Hello\n{% if %}", "line 2: Expected an expression"),
        (b"{{ reviewz }}", "'reviewz' is undefined"),
        (b"{{ 1 / 0 }}", "division by zero"),
        (b"{{ facts.__class__ }}", "access to attribute '__class__'"),
        (b"{% include 'other.j2' %}", "TemplateNotFound"),
        (b"\xff", "'utf-8' codec"),
        (b" \n", "it gives no text"),
    ],
)
@pytest.mark.parametrize("name", ["note.txt.j2", "report.md.j2"])
def test_a_broken_override_is_told_by_the_built_in_note_and_report(tmp_path, name, source, cause):
    (tmp_path / name).write_bytes(source)
    assert f"Needs you:\n- templates/{name} was not used: {cause}" in note(night(), tmp_path)
    assert f"## Needs you\n\n- templates/{name} was not used: {cause}" in report(night(), tmp_path).replace("\\", "")


def test_an_override_past_the_limit_is_not_used(tmp_path):
    (tmp_path / "note.txt.j2").write_text("word " * 131)
    text = note(busy(), tmp_path)
    assert "- templates/note.txt.j2 was not used: its note does not fit the length limit\n" in text
    assert "12 dead links repaired" in text


def test_an_override_gets_only_the_new_ones_of_several_decisions_as_named(tmp_path):
    lists = "{{ named.decisions|join(' ', 'id') }}; {{ rest.decisions|join(' ', 'id') }}; {{ earlier|length }}"
    (tmp_path / "note.txt.j2").write_text(lists)
    assert note(busy(), tmp_path) == "d3; d1 d2; 2"


def test_an_override_is_given_fewer_names_until_it_fits(tmp_path):
    (tmp_path / "note.txt.j2").write_text("{{ 'x' * 300 * named.reviews|length }} and {{ rest.reviews|length }}")
    assert note(busy(), tmp_path) == "x" * 600 + " and 1"
    (tmp_path / "note.txt.j2").write_text("{{ 'x' * 400 * named.reviews|length }} and {{ rest.reviews|length }}")
    assert note(busy(), tmp_path) == "x" * 400 + " and 2"


def test_an_override_cannot_keep_quiet_about_a_broken_base(tmp_path):
    (tmp_path / "note.txt.j2").write_text("All is well.")
    text = note(night(red()), tmp_path)
    assert "main is broken" in text and "note.txt.j2 was not used" in text
    (tmp_path / "note.txt.j2").write_text("{{ facts.broken|length }} red.")
    assert note(night(red()), tmp_path) == "1 red."
