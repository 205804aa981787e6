import os
from pathlib import Path

import pytest

from fleet.ecosystems import package_settings, toolchains
from fleet.secrets.urls import without_tokens
from tests.drain.workspace.conftest import output

SETTINGS = {
    ".npmrc": "registry=https://me:SECRET@npm.invalid/\n@me:registry = https://scope.invalid\n"
    "//npm.invalid/:_authToken=SECRET\n",
    ".yarnrc": 'registry "https://yarn1.invalid"\n"//yarn1.invalid/:_authToken" SECRET\n',
    ".yarnrc.yml": "npmAuthToken: SECRET\n"
    "npmScopes: {me: {npmRegistryServer: 'https://yarn.invalid', npmAuthIdent: SECRET}}",
    ".config/pip/pip.conf": "[global]\nproxy = me:SECRET@proxy.invalid:1\nextra-index-url =\n https://a.invalid\n"
    " https://me:SECRET@pip.invalid/simple\nclient-cert = SECRET\n",
    ".config/uv/uv.toml": "[[index]]\nurl = 'https://SECRET@uv.invalid/simple?key=SECRET'\nunforeseen = 'SECRET'\n",
    ".config/pypoetry/config.toml": "repositories.me.url = 'https://poetry.invalid'\npypi-token.pypi = 'SECRET'\n",
    ".config/go/env": "GOPROXY=https://go.invalid,https://me:SECRET@go2.invalid|direct\nGOAUTH=SECRET\n"
    "GOFLAGS=-tags=slow -ldflags=-X=main.key=SECRET\n",
    ".cargo/config.toml": "[registries.me]\nindex = 'sparse+https://cargo.invalid/'\ntoken = 'SECRET'\n"
    "[source.'git+https://me:SECRET@git.invalid/a']\nreplace-with = 'me'\n",
    ".config/mise/config.toml": "[tools]\nnode = {version = '20', token = 'SECRET'}\n[env]\nKEY = 'SECRET'\n",
}


def put(name, text=""):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def program(name, says):
    put(name, f"#!/bin/sh\necho {says}\n").chmod(0o755)


@pytest.fixture(autouse=True)
def _no_settings_of_the_developers(monkeypatch):
    for name in (*package_settings.variables(), *package_settings.place_variables(), "CARGO_HOME"):
        monkeypatch.delenv(name, raising=False)


def test_a_sandbox_gets_the_mirrors_and_no_credential(workspace_of, repo, monkeypatch):
    for name, text in SETTINGS.items():
        put(name, text)
    monkeypatch.setenv("UV_DEFAULT_INDEX", "https://me:SECRET@variable.invalid")
    monkeypatch.setenv("UV_INDEX_ME_PASSWORD", "SECRET")
    monkeypatch.setenv("PIP_INDEX_URL", "https://me:named@own.invalid")
    base = repo.commit({"a": "1\n"})
    with workspace_of(repo, "auto", env=["PIP_INDEX_URL"]) as workspace:
        seen = output(workspace, workspace.checkout(base), f"cd; cat {' '.join(SETTINGS)} $CARGO_HOME/config.toml; env")
    assert "SECRET" not in seen
    for host in "npm scope yarn1 yarn a pip uv poetry go go2 cargo variable".split():
        assert f"https://{host}.invalid" in seen
    assert "-tags=slow" in seen
    assert "https://me:named@own.invalid" in seen


def test_a_token_in_a_registrys_path_is_withheld():
    assert without_tokens("https://npm.invalid/a1B2c3D4e5F6g7H8i9/me/") == "https://npm.invalid/withheld/me/"


def test_a_query_goes_whole_and_what_follows_it_stays():
    assert without_tokens("https://a.invalid/?keys=1,SECRET|SECRET") == "https://a.invalid/"
    assert without_tokens('"https://a.invalid/?key=SECRET"') == '"https://a.invalid/"'
    proxies = "https://a.invalid{0},https://b.invalid{0}|direct"
    assert without_tokens(proxies.format("?key=SECRET")) == proxies.format("")


def test_a_sandbox_gets_the_versions_that_hold_in_the_clone(workspace_of, repo):
    for version in ("v18.2.0", "v20.9.0", "v20.10.0", "v200.0.0"):
        program(f".nvm/versions/node/{version}/bin/node", version)
    program(".local/share/uv/python/cpython-3.99.0-linux/bin/python3.99", "managed")
    base = repo.commit({".nvmrc": "20\n"})
    (repo.path / ".nvmrc").write_text("18\n")
    (repo.path / ".python-version").write_text("3.99\n")
    with workspace_of(repo, "auto") as workspace:
        checkout = workspace.checkout(base)
        seen = output(workspace, checkout, "node; python3.99; cat ../.python-version; git status -s")
    assert seen.split() == ["v20.10.0", "managed", "3.99"]


def test_a_pin_may_be_an_alias_or_an_override_but_no_link(tmp_path):
    program(".nvm/versions/node/v20.9.0/bin/node", "")
    put(".nvm/alias/lts/*", "lts/iron\n")
    put(".nvm/alias/lts/iron", "v20.9.0\n")
    put(".rustup/settings.toml", f"[overrides]\n'{tmp_path}' = 'nightly'\n")
    (tmp_path / ".python-version").symlink_to(put("private", "SECRET"))
    assert toolchains.pins_of(tmp_path) == {"rust-toolchain": "nightly\n"}
    assert toolchains.choose(tmp_path, {".nvmrc": "lts/*"}).first == [Path.home() / ".nvm/versions/node/v20.9.0/bin"]


@pytest.mark.parametrize("home", ["Application Support"], indirect=True)
def test_nothing_that_a_program_gets_has_a_space(workspace_of, repo, home):
    base = repo.commit({"Makefile": "all:\n\ttest -d $(CURDIR) && mkdir -p $(CARGO_HOME)/made\n"})
    with workspace_of(repo, setup="make") as workspace:
        workspace.prepared_checkout(base)
    assert any(home.cache.glob("packages/*/generation-*/cargo/made"))


def test_go_finds_each_checkout_at_one_path(workspace_of, repo):
    base = repo.commit({"go.mod": "module a\n"})
    with workspace_of(repo, "auto", setup="echo $PWD > $PWD/seen") as workspace:
        first, second = ((workspace.prepared_checkout(base).path / "seen").read_text() for _ in range(2))
    assert first == second
    assert first.endswith(f"{os.sep}site\n")


def test_corepack_gets_the_owners_copy_of_the_pinned_manager(workspace_of, repo, monkeypatch):
    monkeypatch.delenv("COREPACK_HOME", raising=False)
    for version in ("1.22.0", "4.0.0"):
        put(f".cache/node/corepack/v1/yarn/{version}/.corepack", version)
    base = repo.commit({"package.json": '{"packageManager": "yarn@4.0.0+sha512.ab"}'})
    with workspace_of(repo) as workspace:
        assert output(workspace, workspace.checkout(base), "cat $COREPACK_HOME/v1/*/*/.corepack") == "4.0.0"
