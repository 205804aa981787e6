"""The search for secrets in commits."""

import pytest

from fleet.git.command import Git
from fleet.git.leaks import find_leak
from fleet.git.new_objects import PIECE_BYTES
from fleet.secrets.extract import in_variables
from fleet.secrets.mask import Mask
from tests.fleet.secrets.made_up import github_token, letters, private_key

SECRET = letters(24, seed=7)


@pytest.fixture
def leak(repo):
    base = repo.commit({"old/fixture": f"{github_token(1)}\n{private_key(1)}"})
    mask = Mask(in_variables({"DSN": f"postgres://app:{SECRET}@db.invalid/app", "PGPASSWORD": "postgres"}))
    return lambda: find_leak(Git(repo.path), mask, "HEAD", [base])


def test_what_the_base_holds_may_move_and_a_new_token_may_not_join_it(repo, leak):
    repo.move("old/fixture", "moved")
    repo.commit({"copy.py": f"{private_key(1)!r}, {github_token(1)!r}, 'postgresql', 'postgres'"})
    assert leak() is None
    repo.commit({"moved": f"{github_token(1)}\n{github_token(2)}"})
    assert leak() == "it wrote a GitHub token into moved"


def test_a_secret_counts_though_a_later_commit_removes_it(repo, leak):
    repo.commit({"key": private_key(2)})
    repo.commit({"key": "gone\n"})
    assert leak() == "it wrote a private key into key"


def test_a_secret_counts_in_a_message(repo, leak):
    repo.git("commit", "--allow-empty", "-m", f"Use {SECRET}")
    assert leak().startswith("it wrote the value of DSN into the message of ")


def test_a_secret_counts_in_the_name_of_an_empty_file(repo, leak):
    repo.commit({f"logs/{SECRET}.txt": ""})
    assert leak() == "it wrote the value of DSN into the name of a file"


def test_neither_attributes_nor_size_hide_a_secret_in_a_binary_file(repo, leak):
    repo.commit({".gitattributes": "* binary export-ignore\n", "dump": "\0" * (PIECE_BYTES - 9) + SECRET + "\0" * 99})
    assert leak() == "it wrote the value of DSN into dump"
