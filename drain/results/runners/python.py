"""Getting the hooks of python_hooks/ into every Python that a command starts, for pytest and unittest alike.

They come by a sitecustomize on PYTHONPATH. A recipe may overwrite that variable, so shims put it back, and for a
Python that is called by its path, a .pth file lies in each venv of the checkout while the command runs.
"""

import json
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from drain.results.model import RunSetup
from drain.results.records import write_shim, write_shim_at

_ON_PATH = Path(__file__).absolute().with_name("python_hooks") / "on_path"
_LAUNCHERS = "python python3 pytest py.test coverage uv uvx poetry pdm hatch pipenv tox nox".split()
_VERSIONED_PYTHONS = [f"python3.{minor}" for minor in range(6, 17)]
_PTH_NAME = "zz-nightdesk.pth"  # They are read in the order of their names, and an editable install's must come first.
_PTH_LINE = (
    "import os, importlib.machinery as m; p = {0!a}; "
    "os.path.exists(p) and exec(m.SourceFileLoader('', p).get_data(p), dict(__file__=p, __name__='pth'))\n"
)
_RESTORE_PATH = """\
nd_hooks={0}
case "$PYTHONPATH:" in
  "$nd_hooks":*) ;;
  *) [ -z "$NIGHTDESK_PY_RESULTS" ] || export PYTHONPATH="$nd_hooks${{PYTHONPATH:+:$PYTHONPATH}}" ;;
esac"""
# `poetry run make` puts a venv in front of the shims. So make's shim puts one in front of each program that it has.
_VENV_PROGRAMS = ("python", "python3", "pytest")
_COVER_VENV = '[ -n "$VIRTUAL_ENV" ] && [ -x "$VIRTUAL_ENV/bin/{name}" ] && PATH={folder}:$PATH'


def prepare(setup: RunSetup, env: dict[str, str], runner: str) -> None:
    """Tell the hooks which of a runner's tests to run, and install them unless the other runner has."""
    if setup.only is not None:
        cases = [case for case in setup.only if case.runner == runner]
        groups = [case.group for case in cases]
        units = [case.unit for case in cases if case.is_build_error]
        (setup.folder / f"{runner}.only").write_text(json.dumps({"groups": groups, "units": units}))
    if env.get("NIGHTDESK_PY_RESULTS") != str(setup.folder):
        _install_hooks(setup, env)


def remove_from_venvs(setup: RunSetup) -> None:
    """Take the .pth files out of the checkout again."""
    for folder in _find_site_packages(setup.checkout):
        with suppress(OSError):
            (folder / _PTH_NAME).unlink()


def _install_hooks(setup: RunSetup, env: dict[str, str]) -> None:
    env["NIGHTDESK_PY_RESULTS"] = str(setup.folder)
    env["NIGHTDESK_PY_CHECKOUT"] = str(setup.checkout.resolve())
    if setup.owners_clone:
        env["NIGHTDESK_PY_CLONE"] = str(setup.owners_clone.resolve())
    env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_ON_PATH), env.get("PYTHONPATH")]))
    restore_path = _RESTORE_PATH.format(shlex.quote(str(_ON_PATH)))
    for name in [*_LAUNCHERS, *_VERSIONED_PYTHONS]:
        write_shim(setup, env, name, restore_path)
    cover_venv = []
    for name in _VENV_PROGRAMS:
        shim = setup.folder / f"before-venv-{name}" / name
        write_shim_at(shim, restore_path)
        cover_venv.append(_COVER_VENV.format(name=name, folder=shlex.quote(str(shim.parent))))
    write_shim(setup, env, "make", "\n".join(cover_venv))
    for folder in _find_site_packages(setup.checkout):
        with suppress(OSError), (folder / _PTH_NAME).open("x") as file:  # "x" follows no link, and opens no pipe.
            file.write(_PTH_LINE.format(str(_ON_PATH / "sitecustomize.py")))


def _find_site_packages(checkout: Path) -> Iterator[Path]:
    """Yield the site-packages of the venvs at the top of a checkout, except those that a link leads to."""
    root = checkout.resolve()
    with suppress(OSError):
        for config in root.glob("*/pyvenv.cfg"):
            for folder in config.parent.glob("lib/python3*/site-packages"):
                if os.path.realpath(folder) == str(folder):
                    yield folder
