"""Giving one checkout's jobs this machine's toolchains and package settings."""

import os
from collections.abc import Mapping
from pathlib import Path

from fleet import files
from fleet.ecosystems import package_settings, toolchains
from fleet.git.checkout import Checkout
from fleet.process import runner
from fleet.process.sandbox import Sandbox, home_in


class CheckoutTools:
    """Make it before anything has run in the checkout, since a program could leave links where it writes."""

    def __init__(self, checkout: Checkout, scratch: Path, sandbox: Sandbox, pins: Mapping[str, str]) -> None:
        self._own_folder = checkout.folder.parent
        self._settings = package_settings.read()
        self._toolchains = toolchains.choose(checkout.path, pins)
        self._variables = self._settings.variables | self._toolchains.variables
        self._reads = [*self._toolchains.reads, *self._settings.certificates]
        for name in toolchains.PINS:
            if name in pins and not os.path.lexists(checkout.path / name):
                # Version managers look in the folders above, where a pin is no change to the project.
                files.replace(checkout.folder / name, pins[name].encode())
                self._reads.append(checkout.folder / name)
        if sandbox.active:
            for place, text in (self._settings.files | self._toolchains.files).items():
                files.replace(home_in(scratch) / place, os.fsencode(text))
        else:
            self._variables |= package_settings.place_variables()

    def attach(self, job: runner.Job) -> runner.Job:
        """Return the job with the tools. A variable that it has already stays as it is."""
        given = {name.upper() for name in job.env}
        env = {name: value for name, value in self._variables.items() if name.upper() not in given} | dict(job.env)
        folders = env["PATH"].split(os.pathsep)
        own = [folder for folder in folders if Path(folder).is_relative_to(self._own_folder)]
        uv_pythons = list(map(str, self._toolchains.last))
        env["PATH"] = _joined([*own, *map(str, self._toolchains.first), *folders, *uv_pythons])
        if uv_pythons:  # uv prefers those that it installed, and other programs the ones on the owner's PATH.
            env.setdefault("UV_PYTHON_SEARCH_PATH", _joined([*uv_pythons, *env["PATH"].split(os.pathsep)]))
        reads = [*self._reads, *job.reads]
        return job._replace(env=env, reads=reads, owners_texts=[*job.owners_texts, *self._settings.values])


def _joined(folders: list[str]) -> str:
    return os.pathsep.join(dict.fromkeys(folders))
