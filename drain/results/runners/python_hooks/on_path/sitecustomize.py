"""Starts the hooks in a Python of the project's, and then gives way to the sitecustomize that it hides.

Every Python must be able to parse this file, even those too old for the hooks.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if entry != _HERE]

if sys.version_info >= (3, 6) and "_nightdesk_hooks" not in sys.modules:
    _folder = os.path.dirname(_HERE)
    with open(os.path.join(_folder, "startup.py"), "rb") as _file:
        exec(compile(_file.read(), "<nightdesk startup>", "exec"), {"__name__": "_nightdesk_hooks", "FOLDER": _folder})

if __name__ == "sitecustomize":  # and not run by a venv's .pth file
    _this = sys.modules.pop(__name__)
    try:
        import sitecustomize  # noqa: F401
    except ImportError as _error:
        if "sitecustomize" not in str(_error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", _this)
