import pytest


@pytest.mark.parametrize(
    ("words", "verb"),
    [
        ("pause", "pause"),
        ("resume", "resume"),
        ("remove site", "remove"),
        ("token issue far", "issue tokens"),
        ("token revoke far", "revoke tokens"),
        ("token list", "list tokens"),
        ("deliver", "deliver the note"),
        ("work --as ann", "start a worker"),
        ("serve --link", "decide"),
    ],
)
def test_a_worker_is_refused_an_owners_command_and_the_trace_says_so(desk, words, verb):
    result = desk.run(*words.split(), status=3, NIGHTDESK_AS="ann")
    assert f"only the owner may {verb}, and ann is a worker" in result.stderr
    assert [(event["actor"], event["verb"]) for event in desk.events("refused")] == [("worker:ann", verb)]
