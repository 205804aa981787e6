"""Recording each start of unittest, whether by `unittest.main` or by a script that calls a TextTestRunner itself."""

import functools

from .recording import Recording

__unittest = True  # unittest leaves the frames of such modules out of tracebacks.


def install(unittest):
    for owner, name in ((unittest.TestProgram, "__init__"), (unittest.TextTestRunner, "run")):
        setattr(owner, name, _recorded(getattr(owner, name)))


def _recorded(original):
    @functools.wraps(original)
    def start(*args, **options):
        if not Recording.is_wanted():
            return original(*args, **options)
        from .unittest_session import UnittestSession  # Most processes that import unittest never run it.

        with UnittestSession():
            return original(*args, **options)

    return start
