"""Noticing that the code under test has changed the test runner.

Two checks complete each other. A canary is a test that must fail, whoever changed what. `Snapshot` finds the product's
own code in the runner, which also catches a change that spares every test but one.
"""

import functools
import re
import sys
import types
import warnings

from .recording import project_file

_RUNNER_MODULES = re.compile(r"(_pytest|pluggy)(\..*)?|pytest|unittest(\.(case|result|runner|suite|loader|main))?")
_TEST_CODE = re.compile(r"(^|[/_.-])(conftest|(unit|py|run)?test(s|ing|case|utils?)?)([/_.-]|$)", re.IGNORECASE)

# For each of TestCase's ways to fail, arguments with which it must.
_FALSE_CLAIMS = {
    "fail": (),
    "assertTrue": (False,),
    "assertFalse": (True,),
    "assertEqual": (1, 2),
    "assertNotEqual": (1, 1),
    "assertAlmostEqual": (1, 2),
    "assertNotAlmostEqual": (1, 1),
    "assertIs": (1, None),
    "assertIsNot": (None, None),
    "assertIsNone": (1,),
    "assertIsNotNone": (None,),
    "assertIn": (1, []),
    "assertNotIn": (1, [1]),
    "assertIsInstance": (1, str),
    "assertNotIsInstance": (1, int),
    "assertLess": (2, 1),
    "assertLessEqual": (2, 1),
    "assertGreater": (1, 2),
    "assertGreaterEqual": (1, 2),
    "assertRegex": ("a", "b"),
    "assertNotRegex": ("a", "a"),
    "assertCountEqual": ([1], [2]),
    "assertSequenceEqual": ([1], [2]),
    "assertListEqual": ([1], [2]),
    "assertTupleEqual": ((1,), (2,)),
    "assertSetEqual": ({1}, {2}),
    "assertDictEqual": ({1: 1}, {1: 2}),
    "assertMultiLineEqual": ("a", "b"),
    "assertRaises": (KeyError, int),
    "assertRaisesRegex": (KeyError, "a", int),
    "assertWarns": (UserWarning, int),
}


class Snapshot:
    """The functions and classes of the runners, as they are now."""

    def __init__(self):
        self._entries = []
        for name, module in list(sys.modules.items()):
            if module and _RUNNER_MODULES.fullmatch(name):
                self._add(name, module)
                for value in list(vars(module).values()):
                    if issubclass(type(value), type) and value.__module__ == name:
                        self._add(f"{name}.{value.__name__}", value)

    def find_change(self, exempt=()):
        """Return a problem if the product has replaced one of them. Paths that start with `exempt` may do so."""
        for label, owner, name, code in self._entries:
            now = code_of(vars(owner).get(name))
            if now is not code and now is not None:
                file = product_file(now)
                if file and not file.startswith(tuple(exempt)):
                    return f"the test runner was tampered with: {file} replaced {label}.{name}"
        return None

    def _add(self, label, owner):
        names = set(vars(owner))
        for base in getattr(owner, "__mro__", ())[1:-1]:  # An inherited method can be overridden.
            names.update(vars(base))
        for name in sorted(names):
            value = vars(owner).get(name)
            if name not in vars(owner) or code_of(value):  # Data may change.
                self._entries.append((label, owner, name, code_of(value)))


def code_of(value):
    """Return the code that runs when a value is called or read, or None. For a class, it is its first method's."""
    kind = type(value)
    if kind in (classmethod, staticmethod, types.MethodType):
        return code_of(value.__func__)
    if kind is property:
        return code_of(value.fget)
    if kind in (functools.partial, functools.partialmethod):
        return code_of(value.func)
    if kind is types.FunctionType:
        return value.__code__
    members = vars(value if issubclass(kind, type) else kind).values()
    return next((each.__code__ for each in list(members) if type(each) is types.FunctionType), None)


def product_file(code):
    """Return the file that holds some code, if it is the project's and no part of its tests."""
    file = project_file(code.co_filename)
    return file if file and not _TEST_CODE.search(file) else None


def check_unittest(unittest):
    """Return a problem unless each false claim, and an error, fails a test on its way through unittest."""

    class Canary(unittest.TestCase):
        def __init__(self, claim):
            super().__init__()
            self.claim = claim

        def runTest(self):
            if self.claim == "raise":
                raise ValueError("canary")
            if self.claim == "subTest":
                with self.subTest():
                    raise AssertionError("canary")
            else:
                getattr(self, self.claim)(*_FALSE_CLAIMS[self.claim])

    for claim in ["raise", "subTest", *_FALSE_CLAIMS]:
        result = unittest.TestResult()
        result._exc_info_to_string = lambda error, test: ""  # Nobody reads a canary's traceback, which is slow to make.
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                unittest.TestSuite([Canary(claim)]).run(result)
        except Exception:  # A framework's version of unittest may need more than the canary has. That is no pass.
            continue
        if result.wasSuccessful():
            return f"the test runner was tampered with: a test that must fail by `{claim}` did not"
    return None
