"""A sound file in each format that a lens parses, and scraps of its grammar to splice into it."""

# ruff: noqa: E501

from typing import NamedTuple


class Sample(NamedTuple):
    text: str
    scraps: list[str]


def _scraps(text):
    return text.split("¦")


ODD = _scraps(" ¦\t¦\n¦\n\n¦\r¦\r\n¦\0¦\x0c¦\x85¦\xa0¦\u2028¦\ufeff¦é¦😀¦\udcff¦\\¦\"¦'¦#¦/¦../¦.¦-¦a¦a/¦*¦:¦=¦,¦%¦İ")
_YAML = _scraps(
    '[¦]¦{¦}¦- ¦: ¦? ¦&a ¦*a¦<<: *a\n¦!!int ¦!!bool ¦!x ¦|\n¦>-\n¦---\n¦  ¦~¦[]¦{}¦[a]¦{a: b}¦"\\n"¦"\\0"¦true¦# c\n'
)
_JSON = _scraps('[¦]¦{¦}¦null¦1¦[]¦{}¦"a"¦"a": ¦\\ud800¦\\u0000¦\\u00e9¦\\"¦\\n¦\ue0001,2\ue000¦/*¦//¦*/')
_TOML = _scraps('[¦]¦{¦}¦[[a]]\n¦"""¦\'\'\'¦a.¦a = ¦1¦[]¦{}¦\\u0000¦\\u00e9¦\\"¦\ue0001,2\ue000¦# c\n')
_SHELL = _scraps(
    '$(¦)¦(¦${¦}¦{ ¦`¦ && ¦ || ¦ | ¦;¦;;¦&¦>¦<¦<<E\n¦\nE\n¦\\\n¦$a¦"$@"¦a=$a$a;¦if ¦fi¦case ¦esac¦for ¦function ¦[[ ¦f() { '
    "¦cd ¦popd¦exit¦pytest ¦python -m ¦env ¦sh -c ¦make ¦./run.sh ¦git ¦cp ¦${{ ¦ }}¦ -- ¦cargo test ¦go test ¦npm "
)

MARKDOWN = Sample(
    """---
title: Guide
---
# Café {#top}

See [the *guide*](docs/old.md#use "Use"), ![logo](<img/a b.png>) and [more][ref].[^1]

> | a | [b](b%20c.md) |
> |---|---|

!!! note
    [![inner](in.png)](../up.md?raw=1) `[code](no.md)`

<a href="page.html?a=1&amp;b=2"><img src=pic.png srcset="s.png 1x, l.png 2x"></a>

```{include} part.md
```
{{#include code.rs:2}} {% link post.md %} {{< ref "hugo.md" >}}
--8<-- "snippet.md"

[ref]: docs/ref.md 'Title'
[^1]: [note](note.md)
""",
    _scraps(
        '[¦]¦](¦(¦)¦![¦]:¦[a](b)¦[a]: b\n¦<¦>¦> ¦- ¦`¦```¦~~~\n¦<!--¦-->¦<a ¦<a href=¦ src=¦ srcset="¦<script>¦&#35;¦&amp;¦|'
        "¦$¦_¦[^¦{%¦{% raw %}¦{{¦{/*¦{#¦8<-¦!!! ¦???¦---\n¦```{image} ¦    ¦# ¦ id='"
    ),
)
PLAIN_MARKDOWN = Sample(
    "# Café\n\n[a](docs/a.md#use) <img src='b.png'> [c][d]\n\nUse\n---\n\n> [d]: d.md\n", MARKDOWN.scraps
)
RST = Sample(
    """.. image:: img/logo.png

Café: `guide <docs/old.rst>`_, :doc:`page`, :download:`it <a.zip>` and ``:doc:`no```.

.. toctree::
   :maxdepth: 2

   intro
   Title <part/one>

.. |x| image:: x.svg
.. include:: ../README.rst
.. _name: other.rst

::

   `code <no.rst>`_
""",
    _scraps(".. ¦::¦`¦``¦<¦>¦>`_¦:doc:`¦.. _¦.. toctree::\n   ¦.. image:: ¦|¦- ¦   ¦_"),
)
INSTRUCTIONS = Sample(
    "@docs/rules.md\n\nCafé: run `uv run scripts/check.py -q`, and see `src/old/` or [`a/b.md`](a/b.md).\n\n```\n`x/y`\n```\n",
    _scraps("`¦``¦```¦~~~¦<!--¦-->¦@¦@a.md ¦`a/b` ¦[¦](¦> "),
)
CODEOWNERS = Sample(
    "# Café\n* @all\n/docs/old/ @a\nsrc/a\\ b/*.py @b\n[Section]\nlib @c\n", _scraps("**¦?¦[¦!¦\\ ¦a @b\n")
)
IGNORE = Sample(
    "# Café\n/build/\n*.py[co]\n!keep.pyc\ndocs/**/gen\nvendor/** linguist-vendored\n", _scraps("**¦*a¦?¦[¦]¦!¦**/")
)
SCRIPT = Sample(
    """#!/bin/bash -e
set -o pipefail
cd "$(dirname "$0")"
FLAGS="-q"
run() { pytest $FLAGS "$@" | tee log; }
case "$1" in a|b) run tests/unit ;; esac
if [[ -n "$CI" && x ]]; then (cd web && npm test) || exit 1; fi
cat <<END
pytest none
END
for x in a b; do uv run --with y python -m unittest ${x:-z} 2>&1; done
cargo test -p core --features a && go test ./... -run X
""",
    _SHELL,
)
WORKFLOW = Sample(
    """# Café
on:
  pull_request_target:
    paths: ['docs/old/**', "src/*.py"]
env: &a {DIR: tests}
jobs:
  test:
    runs-on: ubuntu-latest
    needs: [lint]
    strategy:
      matrix: {part: [unit, slow], include: [{part: e2e}], exclude: [{part: slow}]}
    steps:
      - uses: actions/checkout@v4
        with: {ref: "${{ github.event.pull_request.head.sha }}"}
      - uses: ./tools/setup
        with: {config-file: ci/old.toml}
      - if: matrix.part == 'unit'
        working-directory: web
        env: *a
        run: |
          ./scripts/old.sh && pip install -r ci/needs.txt
          pytest $DIR/${{ matrix.part }}
  lint: {uses: ./.github/workflows/lint.yml}
""",
    [*_YAML, *_SHELL],
)
GITLAB = Sample(
    """spec:
  inputs: {a: {}}
---
include: [{local: ci/*.yml}]
default: {image: python:3.12}
variables: {DIR: {value: tests}}
.base: &a
  before_script: [cd web]
  script: [npm test]
test:
  extends: [.base]
  rules: [{when: always}]
  script:
    - !reference [.base, script]
    - pytest $DIR $[[ inputs.a ]]
""",
    [*_YAML, *_SHELL, "!reference ", "extends: test\n", "$[["],
)
DEPENDABOT = Sample(
    "updates:\n  - {package-ecosystem: pip, directory: /old}\n  - package-ecosystem: npm\n    directories: ['/web/*']\n",
    _YAML,
)
LABELER = Sample("docs: [docs/old/**]\nweb:\n  - changed-files:\n      - any-glob-to-any-file: 'web/{a,b}/*'\n", _YAML)
PRE_COMMIT = Sample(
    """default_install_hook_types: [pre-commit, commit-msg]
exclude: ^(docs/old/|a\\.txt$)
repos:
  - repo: local
    hooks:
      - {id: a, language: script, entry: scripts/old.sh -q, stages: [push]}
      - id: b
        entry: python tools/b.py
        files: |
          (?x)^(
            src/one\\.py|  # Café
            lib/.*
          )$
""",
    [*_YAML, "(", ")", "|", "(?x)", "^", "\\."],
)
LEFTHOOK = Sample('{\n// Café\n"pre-commit": {"commands": {"a": {"run": "x"}},},\n"pre-push": {"skip": true}}\n', _JSON)
RENOVATE = Sample(
    "{\n// Café\nenabled: true, 'ignorePaths': [\"web/**\"], /* c */ enabledManagers: ['npm'],\n}\n", _JSON
)
COPIER = Sample("# Café\n_commit: v1.10\n_src_path: gh:me/template\nname: [a]\n", _YAML)
PYPROJECT = Sample(
    """[project]  # Café "q"
readme = "docs/old.md"
description = \"\"\"a "b" c\"\"\"
license-files = ['licences/*']
dependencies = ["urllib3>=1"]
[tool.uv.sources]
"a.b" = { path = "libs/a" }
[tool.other]
config-file = "ci/a.cfg"
[tool.tox]
env_list = ["a"]
env_run_base.commands = [["pytest", { replace = "posargs", default = ["tests"] }]]
""",
    _TOML,
)
CARGO = Sample(
    """[package]
name = "core"
include = ["/src/**", "LICENSE"]
[[bin]]
path = "src/old.rs"
[dependencies]
a = { path = "../a" }
[workspace]
members = ["crates/*", 'tools/x']
""",
    _TOML,
)
PACKAGE = Sample(
    """{"name": "café", "main": "./lib/old.js", "files": ["bin/*"], "workspaces": ["packages/*"],
 "scripts": {"pretest": "node tools/old.js \\"a b\\"", "test": "run-s unit:*", "unit:a": "jest --ci && npm run e2e",
  "e2e": "yarn workspace web mocha"},
 "dependencies": {"a": "file:libs/a"}}
""",
    [*_JSON, *_SHELL],
)
MAKEFILE = Sample(
    """-include local.mk
FLAGS ?= -q
FLAGS += $(EXTRA)
define RUN
@pytest $(FLAGS)
endef
.PHONY: check
check: test-unit lint ; go test ./...
test-%:
\t$(RUN) tests/$* \\
\t  -x
ifdef CI
lint:
\t-$(MAKE) test-slow
endif
""",
    [*_SHELL, *_scraps("$(FLAGS)¦$$¦:=¦::¦\n\t¦define ¦include ¦export ¦.ONESHELL:\n¦check ¦$(RUN)")],
)
JUSTFILE = Sample(
    """flags := "-q"
alias t := test
check: (test "unit") lint
[working-directory('web')]
test part="all" *rest:
    @pytest {{flags}} tests/{{ part }} \\
      {{rest}}
lint:
    #!/bin/sh
    go test ./...
""",
    [*_SHELL, *_scraps("{{¦}}¦[a]\n¦:=¦\n    ¦check ¦+a ¦alias ")],
)
TOX = Sample(
    """[tox]
envlist = py{311,312}-unit, lint
[base]
commands = pytest tests/base
[testenv]
changedir = {toxinidir}/web
commands =
    {[base]commands}
    unit,!lint: pytest {posargs:tests} {env:A:b}
[testenv:lint]
commands = - {envpython} -m unittest
""",
    [*_SHELL, *_scraps("{a,b}¦{¦{[base]commands}¦{[¦{posargs}¦[testenv:¦]¦\n    ¦[DEFAULT]\n")],
)
NOXFILE = Sample(
    """import nox
nox.options.sessions = ["tests"]
def helper(session):
    session.run("go", "test")
@nox.session(name="tests", default=True)
def unit(session):
    session.chdir("web")
    session.run("pytest", *(session.posargs or ["tests"]))
    helper(session)
    session.notify("more")
@nox.session
def more(session):
    session.run("jest", success_codes=[1])
""",
    _scraps("(¦)¦[¦]¦[]¦()¦*¦a.¦not ¦1+¦lambda: ¦\n    ¦helper(session)¦return¦\\ud800¦\\0¦None"),
)
UV_LOCK = Sample(
    """version = 1
[[package]]
name = "urllib3"
version = "1.26.4"
source = { registry = "https://example.invalid/simple" }
dependencies = [{ name = "idna" }]

[[package]]
name = "urllib3"
version = "2.0.0"
source = { registry = "https://example.invalid/simple" }

[[package]]
name = "site"
source = { editable = "." }
""",
    _TOML,
)
POETRY_LOCK = Sample(
    """[[package]]
name = "Jinja2"
version = "2.10"
[package.dependencies]
MarkupSafe = ">=0.23"

[[package]]
name = "own"
version = "1"
[package.source]
type = "git"

[metadata]
lock-version = "2.0"
""",
    _TOML,
)
CARGO_LOCK = Sample(
    """[[package]]
name = "time"
version = "0.1.0"
source = "registry+https://example.invalid/index"
dependencies = ["libc 0.2.0"]

[[package]]
name = "time"
version = "0.3.0"
source = "sparse+https://example.invalid/index"
""",
    _TOML,
)
REQUIREMENTS = Sample(
    "# Café\n-r base.txt\nurllib3==1.26.4  # why\nJinja2[a] == 2.10 ; python_version < '4' \\\n  --hash=sha256:0\nidna>=2\n./own\n",
    _scraps("==¦===¦;¦(¦)¦[¦\\\n¦ --¦@¦+¦ and ¦1."),
)
NPM_LOCK = Sample(
    """{"lockfileVersion": 2, "packages": {
  "": {"dependencies": {"qs": "^6.0.0"}},
  "node_modules/qs": {
    "version": "6.0.0", "resolved": "https://example.invalid/qs/-/qs-6.0.0.tgz", "dependencies": {"a": "1"}},
  "node_modules/own": {"link": true}},
 "dependencies": {"qs": {"version": "npm:qs@6.0.0", "dependencies": {"a": {"version": "1.0.0"}}}}}
""",
    [*_JSON, "/-/", "npm:", "@"],
)
PNPM_LOCK = Sample(
    """---
lockfileVersion: '9.0'
---
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      qs: {specifier: ^6.0.0, version: 6.0.0}
packages:
  qs@6.0.0:
    resolution: {integrity: sha512-a}
  '@a/b@1.0.0':
    resolution: {type: git}
snapshots:
  qs@6.0.0(x@1.0.0):
    dependencies: {a: 1.0.0}
""",
    _YAML,
)
YARN_LOCK = Sample(
    """# yarn lockfile v1


"@a/b@^1.0.0", "@a/b@^1.1.0":
  version "1.1.0"
  dependencies:
    qs "^6.0.0"

"qs@npm:^6.0.0":
  version: 6.0.0
""",
    _scraps("@¦npm:¦, ¦  version ¦  dependencies:\n¦<<<<<<< "),
)
ANCHORS = Sample(
    """# Café & *more*

Text [a](#café--more), [b](b.md#c 'd') and <a href="#e" id=f>e</a>.

## Own {#own}

[g]: #own
Twice [g]
---
""",
    _scraps("## ¦](#¦)¦{#¦}¦<h2>¦</h2>¦<a name=¦ href=¦>¦<!--¦-->¦{/*¦*/}¦```\n¦&#0;¦%ff¦--8<-- "),
)
HTML = Sample(
    """<!doctype html>
<link rel="stylesheet" href="a.css">
<a href='docs/b.html#c'>b</a>
<img src=c.png srcset="d.png 2x, e%20f.png 3x">
<script src="g.js"></script>
""",
    _scraps("<¦>¦<a href=¦ src=¦<!--¦-->¦<script>¦</script>¦<style>¦url(¦)¦&amp;¦?¦%20"),
)
GO_MOD = Sample(
    'module a/b\n\ngo 1.22\nrequire (\n\tx.invalid/c v1.0.0 // indirect\n\t"x.invalid/d" v0.1.0\n)\nreplace x.invalid/d => ./d\n',
    _scraps("(¦)¦=>¦//¦`¦require ¦replace "),
)
GO_SOURCE = Sample('package a\n\nimport (\n\tc "x.invalid/c/d" // Café\n)\n', _scraps("import ¦(¦//"))
OSV = Sample(
    """{"id": "A-1", "aliases": ["B-1"], "affected": [{"package": {"ecosystem": "PyPI", "name": "urllib3"},
 "versions": ["1.26.4"], "database_specific": {"informational": null}, "ranges": [{"type": "ECOSYSTEM", "events": [
  {"introduced": "0"}, {"fixed": "1.26.5rc1"}, {"introduced": "1.26.5"}, {"fixed": "2.0"}, {"limit": "3"}]}]}]}
""",
    [*_JSON, "rc1", ".post1", ".dev0", "1!", "+a", "9"],
)
SARIF = Sample(
    """{"runs": [{"tool": {"driver": {"name": "a", "rules": [{"id": "R", "messageStrings": {"m": {"text": "bad {0}"}}}]}},
 "originalUriBaseIds": {"SRC": {"uri": "file:///checkout/", "uriBaseId": "SRC"}}, "artifacts": [{"location": {"uri": "b.py"}}],
 "invocations": [{"toolExecutionNotifications": [{"level": "error", "message": {"text": "oh"}}]}],
 "results": [{"ruleIndex": 0, "message": {"id": "m", "arguments": ["at line 3"]}, "locations": [{"physicalLocation": {
   "artifactLocation": {"uri": "a.py", "uriBaseId": "SRC"}, "region": {"startLine": 3}}}]},
  {"ruleId": "R", "message": {"text": "x"}, "locations": [{"physicalLocation": {"artifactLocation": {"index": 0}}}]}]}]}
""",
    [*_JSON, "{0}", "%2e%2e/", "%00", "%ff", "file://", ".git/", "9", ".a"],
)
ANSWER = Sample(
    """{"findings": [{"file": "a.py", "line": 3, "subject": "a.py:3 todo", "message": "Café", "action": "file"}],
 "skipped": [{"file": "/checkout/b.py", "reason": "too large"}]}
""",
    [*_JSON, ".git/", "line ", "9", ".a"],
)
ENV = Sample(
    "# Café\nexport API_TOKEN='q8Zr2LmX0vB7kP4w'\nDB=postgres://u:x9Kq2Lm7Zt4v@db.invalid/a\n"
    + "KEY=-----BEGIN PRIVATE KEY-----\n"
    + "Ab1+" * 16,
    _scraps("-----BEGIN PRIVATE KEY-----¦Comment: ¦<¦@¦://¦\\n¦aB1"),
)
SUPPRESSIONS = Sample(
    "a = 1  # noqa: E1, W2\n# ruff: noqa\n/* eslint no-a: 0 */\n#[allow(x)]\n", _scraps("noqa ¦type:¦/*")
)
