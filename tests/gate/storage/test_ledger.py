import pytest

from fleet import files
from tests.gate.helpers import change, gate_of, write

REVIEW = "review: {branch: nightdesk/work, commit: abc, tip: abc, base: abd}"
IN_REVIEW = f"---\nproject: site\ntitle: Work\nverify: make test\nstate: review\n{REVIEW}\n---\n"


@pytest.mark.parametrize("saved_files", range(4))
def test_the_ledger_knows_the_reviews_wherever_its_saving_was_cut_off(desk, monkeypatch, saved_files):
    write(desk, "stays", IN_REVIEW)
    write(desk, "ends", IN_REVIEW)
    desk.run("list")
    change(desk, "ends", "state: review", "state: dropped")
    replace = files.replace
    saved = []

    def replace_until_full(path, data):
        if len(saved) == saved_files:
            raise OSError("no space left")
        saved.append(path)
        replace(path, data)

    with monkeypatch.context() as patch, gate_of(desk).batch() as batch:
        patch.setattr(files, "replace", replace_until_full)
        batch.find("ends")
    with gate_of(desk).batch() as batch:
        assert list(batch.store.ledger.busy) == ["stays"]
