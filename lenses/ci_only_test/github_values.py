"""The values that a GitHub workflow's expressions can be known to have: the cells of a matrix, and `${{ name }}`."""

import re
from itertools import islice, product

from lenses.readers.limits import expanded
from lenses.readers.workflows import Table, listed, table

Values = dict[str, str]
"""By the name that an expression uses, such as `matrix.os` or `env.CI`."""

_EXPRESSION = re.compile(r"\$\{\{((?:(?!\$\{\{|\}\}).)*+)\}\}", re.DOTALL)
_COMPARISON = re.compile(r"\s*([\w.-]+)\s*([=!]=)\s*'([^']*)'\s*")
_ALWAYS_TRUE = ("true", "always()", "success()", "!cancelled()")
_MAX_COMBINATIONS = 256
_MAX_CELLS = 24


def matrix_cells(matrix: Table) -> list[Values]:
    """Return the values of each job that a matrix makes, those on Linux first. No matrix gives one empty cell."""
    axes = {
        key: value for key, value in matrix.items() if key not in ("include", "exclude") and isinstance(value, list)
    }
    combinations = islice(product(*axes.values()), _MAX_COMBINATIONS) if axes else ()
    cells = [dict(zip(axes, combination, strict=True)) for combination in combinations]
    for excluded in map(table, listed(matrix.get("exclude"))):
        cells = [cell for cell in cells if not _is_part_of(excluded, cell)]
    original_cells = list(cells)
    for included in map(table, listed(matrix.get("include"))):
        on_axes = {key: value for key, value in included.items() if key in axes}
        extended = [cell for cell in original_cells if _is_part_of(on_axes, cell)]
        for cell in extended:
            cell.update(included)
        if not extended:
            cells.append(included)
    cells.sort(key=lambda cell: bool(re.search(r"windows|macos", str(cell))))
    empty_values = {f"matrix.{key}": "" for cell in cells for key in cell}
    return [empty_values | _dotted("matrix", cell) for cell in cells[:_MAX_CELLS]] or [{}]


def fill_expressions(text: object, values: Values) -> str:
    """Return the text with each `${{ name }}` filled in. Any other expression becomes the variable `$expression`."""
    filled = expanded(_EXPRESSION, lambda found: values.get(found[1].strip(), found[0]), str(text))
    return _EXPRESSION.sub("$expression", filled)


def env_values(env: Table, values: Values) -> Values:
    return {f"env.{key}": fill_expressions(value, values) for key, value in env.items()}


def is_surely_true(condition: object, values: Values) -> bool:
    """Whether an `if:` is absent, or known to hold."""
    expression = _EXPRESSION.sub(r"\1", str(condition or "true"))
    return all(_is_true_clause(clause, values) for clause in expression.split("&&"))


def _is_true_clause(clause: str, values: Values) -> bool:
    comparison = _COMPARISON.fullmatch(clause)
    if not comparison:
        return clause.strip() in _ALWAYS_TRUE
    name, operator, literal = comparison.groups()
    if name not in values:
        return False
    is_equal = values[name].lower() == literal.lower()
    return is_equal if operator == "==" else not is_equal


def _is_part_of(part: Table, cell: Table) -> bool:
    return all(cell.get(key) == value for key, value in part.items())


def _dotted(name: str, value: object) -> Values:
    """Return each text inside `value` under its dotted name."""
    if isinstance(value, str):
        return {name: str(value)}
    values: Values = {}
    for key, inner in table(value).items():
        values |= _dotted(f"{name}.{key}", inner)
    return values
