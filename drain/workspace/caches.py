"""One checkout's use of its project's caches, and whether it may add to them."""

import os
from collections.abc import Collection
from pathlib import Path

from drain.workspace.errors import LostTry
from fleet.caches import cargo_builds
from fleet.caches.store import Store
from fleet.caches.variables import cache_variables
from fleet.caches.view import View
from fleet.ecosystems import toolchains
from fleet.git.checkout import Checkout
from fleet.process import runner
from fleet.process.sandbox import Sandbox

_STEADY_LINK = "go-work/checkout"
_END_OF_TIME_NS = 2**63 - 1


class CheckoutCaches:
    """Gives a checkout's jobs the caches.

    What they add is saved while the checkout is of the base, and only `setup` and suites have run in it.
    """

    def __init__(self, store: Store, sandbox: Sandbox, checkout: Checkout, *, is_base: bool) -> None:
        self._store = store
        self._sandbox = sandbox
        self._checkout = checkout
        self._may_save = is_base
        self._is_go = any((checkout.path / name).exists() for name in ("go.mod", "go.work"))
        self._view: View | None = None

    def attach(self, job: runner.Job, scratch: Path, named: Collection[str], granted: Collection[Path]) -> runner.Job:
        """Return the job with the caches. `named` and `granted` are the variables and paths that the config gives."""
        self._may_save = self._may_save and job.fills_caches
        if not self._view:
            self._may_save = self._may_save and not self._checkout.is_edited()
            self._view = View(self._store, self._sandbox)
            self._link_cargo_settings(self._view)
            self._prepare_go(self._view)
            self._prepare_corepack(self._view)
            self._restore_cargo_builds()
        self._require_whole()
        variables = cache_variables(self._view.seen_at, self._checkout.path, named, granted)
        env = {name: value for name, value in job.env.items() if name.lower() not in variables} | variables
        if "POETRY_CACHE_DIR" in variables:  # Poetry would keep the project's environment there too.
            own_folder = Path("/tmp") if self._sandbox.active else scratch
            env.setdefault("POETRY_VIRTUALENVS_PATH", str(own_folder / "virtualenvs"))
        if self._is_go and job.fills_caches and "GOCACHE" in variables:
            steady_path = self._view.seen_at / _STEADY_LINK / job.cwd.relative_to(self._checkout.folder)
            job = job._replace(command=["/usr/bin/env", f"PWD={steady_path}", *job.command])
        return job._replace(env=env, caches=self._view.for_job())

    def after(self, ended: runner.JobResult) -> None:
        """Save what a job added, if it may. One that was cut off may have left a file half written."""
        assert self._view
        if not ended.ok:
            self._require_whole()
        self._may_save = self._may_save and ended.how == "exit" and ended.status >= 0 and self._view.save()
        if self._may_save:
            cargo_builds.save(self._store, self._checkout.path)

    def close(self) -> None:
        if self._view:
            self._view.close()
        self._view = None
        self._may_save = False

    def _require_whole(self) -> None:
        """Raise if the caches are gone. What `setup` installed may lead into them, so a failure would prove nothing."""
        if self._view and not self._view.is_whole:
            raise LostTry("the project's caches were deleted while it used them")

    def _link_cargo_settings(self, view: View) -> None:
        """Let cargo find its settings, which it seeks beside its cache. In a sandbox, HOME has only what is shown."""
        owners_folder = None if self._sandbox.active else os.environ.get("CARGO_HOME")
        folder = Path(owners_folder or "~/.cargo").expanduser()
        for name in ("config", "credentials"):
            has_old_name = not self._sandbox.active and (folder / name).exists()
            view.link(f"cargo/{name}.toml", folder / (name if has_old_name else f"{name}.toml"))

    def _prepare_go(self, view: View) -> None:
        """Let Go reuse its builds of unchanged packages, but never a test's result.

        A build's key holds the files' content and their folder, which Go takes from PWD. So that has one name.
        """
        view.write("go-builds/testexpire.txt", f"{_END_OF_TIME_NS}\n")  # Go passes over results from before it.
        if self._is_go:
            view.link(_STEADY_LINK, self._checkout.folder)

    def _prepare_corepack(self, view: View) -> None:
        """Give corepack the owner's default versions, and their copy of the project's package manager."""
        defaults = toolchains.corepack_defaults()
        if defaults:
            view.write(f"corepack/{toolchains.COREPACK_DEFAULTS}", defaults)
        for place, folder in toolchains.corepack_installs(self._checkout.path).items():
            view.seed(f"corepack/{place}", folder)

    def _restore_cargo_builds(self) -> None:
        if not self._store.cargo_builds.exists() or any(self._checkout.path.glob("target")):
            return
        if self._checkout.ignores("target/"):
            cargo_builds.restore(self._store, self._checkout.path)
