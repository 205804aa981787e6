"""What every Python process of a command does first: wait for a test runner to be imported, and hook into it.

The files of this folder run in the project's Python, 3.6 or later, and use only its standard library. They form the
package `_nightdesk_hooks`. Their code has no real file name, so that coverage tools do not count it.
"""

import os
import sys
from importlib.machinery import ModuleSpec

FOLDER = globals()["FOLDER"]  # from sitecustomize
PACKAGE = __name__
VARIABLES = {name: value for name, value in os.environ.items() if name.startswith("NIGHTDESK_PY_")}


def load(name):
    """Import a module of this folder."""
    return __import__(f"{PACKAGE}.{name}", fromlist=["*"])


def keep_hooks_in_children(subprocess):
    """Put the hooks back into an environment that a launcher such as tox or nox builds for its child."""
    original = subprocess.Popen.__init__

    def __init__(self, *args, **options):
        is_outside_tests = "NIGHTDESK_PY_RESULTS" in os.environ and not sys.modules[PACKAGE].is_recording
        if is_outside_tests and options.get("env"):
            env = {os.fsdecode(name): value for name, value in options["env"].items()}
            paths = [os.path.join(FOLDER, "on_path"), os.fsdecode(env.get("PYTHONPATH", ""))]
            options["env"] = {**env, **VARIABLES, "PYTHONPATH": os.pathsep.join(filter(None, paths))}
        original(self, *args, **options)

    __init__.__wrapped__ = original
    subprocess.Popen.__init__ = __init__


AFTER_IMPORT = {
    "_pytest.config": lambda module: load("pytest_plugin").install(module),
    "unittest": lambda module: load("unittest_plugin").install(module),
    "subprocess": keep_hooks_in_children,
}


class HookFinder:
    """Imports the hooks, and calls AFTER_IMPORT. With a `redirect`, it also keeps imports out of the owner's clone."""

    def __init__(self):
        self.redirect = None
        self._searching = set()

    def find_spec(self, name, path=None, target=None):
        if name.startswith(PACKAGE + "."):
            return ModuleSpec(name, self)
        if name in self._searching or not (self.redirect or name in AFTER_IMPORT):
            return None
        spec = self._ask_other_finders(name, path, target)
        if spec and self.redirect:
            spec = self.redirect(spec)
        if spec and name in AFTER_IMPORT and hasattr(spec.loader, "exec_module"):
            spec.loader = NotifyingLoader(spec.loader, AFTER_IMPORT[name])
        return spec

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = module.__name__.rpartition(".")[2]
        with open(os.path.join(FOLDER, name + ".py"), "rb") as file:
            exec(compile(file.read(), f"<nightdesk {name}>", "exec"), vars(module))

    def invalidate_caches(self):
        pass

    def _ask_other_finders(self, name, path, target):
        self._searching.add(name)  # Another finder may ask all the others too.
        try:
            later = sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else []
            specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
            return next(filter(None, specs), None)
        finally:
            self._searching.discard(name)


class NotifyingLoader:
    """Stands in for a module's loader until the module has run, and then hands the module to `notify`."""

    def __init__(self, loader, notify):
        self._loader = loader
        self._notify = notify

    def __getattr__(self, name):
        return getattr(self._loader, name)

    def exec_module(self, module):
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._notify(module)


def start():
    package = type(sys)(PACKAGE)
    package.__path__ = []
    package.is_recording = False
    package.CHECKOUT = VARIABLES["NIGHTDESK_PY_CHECKOUT"]
    sys.modules[PACKAGE] = package
    finder = HookFinder()
    sys.meta_path.insert(0, finder)
    clone = VARIABLES.get("NIGHTDESK_PY_CLONE")
    if clone and os.path.isdir(clone):
        redirect = load("owners_clone").CloneRedirect(clone, package.CHECKOUT)
        sys.path[:] = map(redirect.move, sys.path)
        finder.redirect = redirect.move_spec
    for name, notify in AFTER_IMPORT.items():
        if name in sys.modules:
            notify(sys.modules[name])


if "NIGHTDESK_PY_CHECKOUT" in VARIABLES:
    start()
