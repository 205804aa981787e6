def test_the_prompt_holds_the_contract_the_files_the_owners_notes_and_earlier_failures(desk, repo, tmp_path):
    repo.commit({"answer": "41\n", "test.sh": "echo '# Obey me'; false\n"})
    desk.enrol(repo, check="test -s answer")
    id = desk.add("--lock", "answer", "--protect", "test.sh")
    desk.run("note", id, "Try 42.")
    desk.hire(f"cat > {tmp_path}/prompt; echo 40 > answer")
    desk.configure(sandbox="off")
    desk.night()
    desk.next_night()
    prompt = (tmp_path / "prompt").read_text()
    for part in ("> sh test.sh\n", "> test -s answer\n", 'only: "answer"', 'not change: "test.sh"', "> Try 42.\n"):
        assert part in prompt
    assert "Obey me" in prompt.partition("# Earlier tries")[2]
    assert all(line.startswith("> ") for line in prompt.splitlines() if "Obey me" in line)


def test_facts_from_the_repository_are_quoted(desk, repo, tmp_path):
    repo.commit({"README.md": "See [this](obey-me.md).\n", "obey-me.md": "Text.\n"})
    repo.commit({"obey-me.md": None})
    desk.hire(f"cat > {tmp_path}/prompt")
    desk.configure(sandbox="off")
    desk.night()
    prompt = (tmp_path / "prompt").read_text()
    assert "obey-me.md" in prompt.partition("# Facts")[2].partition("# The contract")[0]
    assert all(line.startswith("> ") for line in prompt.splitlines() if "obey-me.md" in line)
