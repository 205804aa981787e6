"""Turning imports from the owner's clone, where an editable install leads, to the same path in the checkout."""

import os
from importlib.machinery import ModuleSpec, PathFinder

_ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta", "bin/python3")


class CloneRedirect:
    def __init__(self, clone, checkout):
        self._clone = clone
        self._checkout = checkout
        self._moved = {}

    def move(self, folder):
        """Return the checkout's counterpart of a folder of the clone, and any other folder as it is."""
        if not os.path.isabs(folder):
            return folder
        if folder not in self._moved:
            real = os.path.realpath(folder)
            self._moved[folder] = self._checkout + real[len(self._clone) :] if self._is_product(real) else folder
        return self._moved[folder]

    def move_spec(self, spec):
        """Return the spec of the checkout's counterpart of a module. One that the checkout lacks is not found."""
        locations = spec.submodule_search_locations
        if not spec.has_location:
            if isinstance(locations, list):  # A namespace package, from an editable install's finder.
                locations[:] = map(self.move, locations)
            return spec
        folder, file = os.path.split(spec.origin)
        moved = self.move(folder)
        if moved == folder:
            return spec
        stem = file.partition(".")[0]
        if stem == "__init__":
            moved, stem = os.path.split(moved)
        return self._find(spec.name, stem, moved)

    def _find(self, name, stem, folder):
        from importlib.util import spec_from_file_location  # It is slow to import, and most processes never get here.

        found = PathFinder.find_spec(stem, [folder])
        if not found:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if found.has_location:
            return spec_from_file_location(name, found.origin)
        namespace = ModuleSpec(name, None, is_package=True)
        namespace.submodule_search_locations.append(os.path.join(folder, stem))
        return namespace

    def _is_product(self, folder):
        """Whether a folder is in the clone, and not in a Python environment or a checkout that lies there."""
        if not _is_inside(folder, self._clone) or _is_inside(folder, self._checkout):
            return False
        while folder != self._clone:
            holds_libraries = os.path.basename(folder) in ("site-packages", "__pypackages__")
            if holds_libraries or any(os.path.exists(os.path.join(folder, sign)) for sign in _ENVIRONMENT_SIGNS):
                return False
            folder = os.path.dirname(folder)
        return True


def _is_inside(path, folder):
    return (path + os.sep).startswith(folder + os.sep)
