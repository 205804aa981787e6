from tests.drain.harness.works import Work

BASE = {"app.py": "X = 0\n", "tests/test_app.py": "import app\ndef test_x(): assert app.X\n"}


def test_work_on_the_product_alone_needs_no_new_commit(tmp_path):
    work = Work(tmp_path, BASE, {"app.py": "X = 1\n"})
    parts = work.parts()
    assert (parts.product, parts.tests, parts.settings) == (["app.py"], [], [])
    assert parts.commit_with(product=True, tests=False, settings=False) == work.commit
    assert parts.commit_with(product=False, tests=True, settings=True) == work.start


def test_a_commit_has_only_the_chosen_kinds(tmp_path):
    change = {"app.py": "X = 1\n", "tests/test_app.py": None, "tests/test_new.py": "pass\n", "pytest.ini": "[pytest]\n"}
    work = Work(tmp_path, BASE, change)
    parts = work.parts()

    def changed(**kinds):
        return work.repo.git("diff", "--name-only", work.start, parts.commit_with(**kinds)).split()

    assert parts.edited_tests == ["tests/test_app.py"]
    assert changed(product=True, tests=False, settings=False) == ["app.py"]
    assert changed(product=False, tests=True, settings=False) == ["tests/test_app.py", "tests/test_new.py"]
    assert changed(product=True, tests=False, settings=False, whole_files=["pytest.ini"]) == ["app.py", "pytest.ini"]


def test_a_rust_test_is_cut_from_the_code_beside_it(tmp_path):
    source = "pub fn two() -> i32 {{ {} }}\n\n#[cfg(test)]\nmod tests {{\n    fn t() {{ assert_eq!(two(), {}); }}\n}}\n"
    work = Work(tmp_path, {"src/lib.rs": source.format(1, 2)}, {"src/lib.rs": source.format(3, 3)})
    parts = work.parts("cargo test")
    product = parts.commit_with(product=True, tests=False, settings=False)
    tests = parts.commit_with(product=False, tests=True, settings=False)
    assert work.text(product, "src/lib.rs") == source.format(3, 2).strip()
    assert work.text(tests, "src/lib.rs") == source.format(1, 3).strip()
    assert work.signs() == []
