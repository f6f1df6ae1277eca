"""Formulas such as ``y ~ a + log(b)``, turned into plain data. Nothing in a formula is run."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from fewlabel._core.errors import InputError, shown
from fewlabel.tables.expressions import Expression, columns_in, parse_expression
from fewlabel.tables.frames import find_column

MAX_LENGTH = 100_000
MAX_TERMS = 100_000

_SIDES = re.compile(r"((?:`[^`]*`|[^`~])*)~(.*)", re.DOTALL)
_WORD = re.compile(
    r"`(?P<quoted>[^`]*)`"
    r"|\d+\.?\d*(?:[eE][-+]?\d+)?"
    r"|(?P<bare>\.?[^\W\d][\w.]*)(?P<call>\s*\()?"
)


class Formula(NamedTuple):
    """A formula resolved against a table's columns.

    A term is a product of expressions. `named` holds the columns that the user spelt out, as
    against those reached through the dot.
    """

    target: str
    terms: list[list[Expression]]
    named: list[str]


def target_name(formula: Any) -> str:
    """Give the target's name, before there is a table to look it up in."""
    if isinstance(formula, int):
        return str(formula)
    if not isinstance(formula, str):
        raise InputError(
            f"The formula is a {type(formula).__name__}. "
            "Give the target column's name, or a formula such as 'Species ~ .', then the table."
        )
    sides = _SIDES.fullmatch(formula)
    name = sides[1].strip() if sides else formula
    if not name:
        raise InputError(f"{shown(formula)} names no target. Write it as in 'Species ~ .'.")
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] == "`" else name


def parse_formula(formula: Any, columns: Sequence[str]) -> Formula:
    """Resolve a formula, or a bare target name, which stands for all the other columns."""
    name, formula = target_name(formula), str(formula)
    sides = None if formula in columns else _SIDES.fullmatch(formula)
    target = formula if formula in columns else find_column(name, columns)
    # `label` adds these two, and they would give the target away.
    ours = (target, f"{target}_confidence", f"{target}_source")
    others = [column for column in columns if column not in ours]
    if sides is None:
        return Formula(target, [[["column", column]] for column in others], [])

    if len(formula) > MAX_LENGTH:
        raise InputError(f"The formula is longer than {MAX_LENGTH:,} characters. Use the dot.")
    # The parser sees only stand-in names, so no column's name can be taken for syntax.
    stand_in = {column: f"c{number}" for number, column in enumerate(columns)}
    named: list[str] = []

    def replace(word: re.Match[str]) -> str:
        if word["call"] or (word["bare"] is None and word["quoted"] is None):
            return word[0]
        spelling = word["bare"] or word["quoted"]
        named.append(spelling if spelling in stand_in else find_column(spelling, columns))
        return f" {stand_in[named[-1]]} "

    text = _WORD.sub(replace, sides[2]).replace("^", "**")
    factors = _expand(formula, text, [stand_in[column] for column in others])
    real = {alias: column for column, alias in stand_in.items()}
    terms = [[parse_expression(factor, real) for factor in term] for term in factors]
    if any(target in columns_in(factor) for term in terms for factor in term):
        raise InputError(
            f"The formula uses the target {shown(target)} to predict itself. "
            "Remove it from the right of the ~."
        )
    return Formula(target, terms, named)


def _expand(formula: str, text: str, available: list[str]) -> list[list[str]]:
    """Apply the formula operators, giving each term's factors as text."""
    # Importing formulaic takes a while, and a bare target name does not need it.
    from formulaic.errors import FormulaicError
    from formulaic.parser import DefaultFormulaParser

    parser = DefaultFormulaParser(feature_flags=DefaultFormulaParser.FeatureFlags.NONE)
    context = {"__formulaic_variables_available__": available}
    try:
        size = _most_terms(parser.get_ast(text, context=context), len(available))
        terms: Any = parser.get_terms(text, context=context).root if size <= MAX_TERMS else None
        if terms is not None:
            kept = ([f.expr for f in t.factors if f.eval_method.value != "literal"] for t in terms)
            return [factors for factors in kept if factors]
    except (
        FormulaicError,
        SyntaxError,
        ValueError,
        TypeError,
        RecursionError,
        MemoryError,
    ) as error:
        raise InputError(
            f"The formula {shown(formula)} cannot be read. Join terms with +, and put a name with "
            "spaces or signs between back quotes, as in 'y ~ `unit price` + log(b)'."
        ) from error
    raise InputError(
        f"The formula {shown(formula)} may expand to more than {MAX_TERMS:,} terms. "
        "Ask for fewer interactions."
    )


def _most_terms(node: Any, n_columns: int) -> float:
    """Bound the work of expanding a parsed formula, which grows exponentially with its length."""
    total = 0.0
    # A long sum nests to the left, so walk it without recursion.
    while hasattr(node, "operator") and node.operator.symbol in ("+", "-"):
        total += sum(_most_terms(argument, n_columns) for argument in node.args[1:])
        node = node.args[0]
    if not hasattr(node, "operator"):
        return total + 1
    if node.operator.symbol == ".":
        return total + n_columns
    left, right = (_most_terms(argument, n_columns) for argument in node.args)
    if node.operator.symbol == "**":
        power = float(str(node.args[1]))
        return total + (float(left**power) if power <= 20 and left <= MAX_TERMS else float("inf"))
    return total + left * right + (0 if node.operator.symbol == ":" else left + right)
