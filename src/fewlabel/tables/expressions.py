"""The arithmetic allowed in a formula, held as nested lists that can be stored as JSON.

An expression is ``["column", name]``, ``["number", value]`` or ``[function, *arguments]``.
"""

import ast
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fewlabel._core.errors import InputError, listed, shown
from fewlabel._core.types import Floats

Expression = list[Any]

_FUNCTIONS: dict[str, np.ufunc] = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.absolute,
}
_OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_KINDS = {"C": "category", "factor": "category", "text": "text"}
_MAX_DEPTH = 50


def parse_expression(text: str, columns: Mapping[str, str]) -> Expression:
    """Read one factor of a formula, in which `columns` maps stand-in names to real ones."""
    if text in columns:
        return ["column", columns[text]]

    def convert(node: ast.expr, depth: int) -> Expression:
        match node:
            case _ if depth > _MAX_DEPTH:
                raise InputError(
                    f"The formula nests more than {_MAX_DEPTH} operations. Shorten it."
                )
            case ast.Name(id=name) if name in columns:
                return ["column", columns[name]]
            case ast.Constant(value=int() | float() as value) if abs(value) < 1e300:
                return ["number", float(value)]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return ["*", ["number", -1.0], convert(operand, depth + 1)]
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _SYMBOLS:
                return [_SYMBOLS[type(op)], convert(left, depth + 1), convert(right, depth + 1)]
            case ast.Call(func=function, args=[argument], keywords=[]):
                name = ast.unparse(function).removeprefix("np.")
                if name == "I":
                    return convert(argument, depth + 1)
                if name in _FUNCTIONS:
                    return [name, convert(argument, depth + 1)]
                if name in _KINDS and depth == 0 and isinstance(argument, ast.Name):
                    return [_KINDS[name], convert(argument, depth + 1)]
        used = (
            f" uses {shown(ast.unparse(node.func))} in a way that"
            if isinstance(node, ast.Call)
            else ""
        )
        raise InputError(
            f"The formula{used} is not allowed. It may use arithmetic inside I(...) and the "
            f"functions {listed([*_FUNCTIONS, *_KINDS], 12)}, each of one argument."
        )

    expression = convert(ast.parse(text, mode="eval").body, 0)
    if not columns_in(expression):
        raise InputError(f"The formula's term {shown(text)} uses no column. Remove it.")
    return expression


def columns_in(expression: Expression) -> list[str]:
    """List the columns that an expression reads."""
    head, *arguments = expression
    if head in ("column", "number"):
        return arguments if head == "column" else []
    return [name for argument in arguments for name in columns_in(argument)]


def written(expression: Expression, nested: bool = False) -> str:
    """Write an expression for people. The text is never parsed again."""
    head, *arguments = expression
    if head in ("column", "number"):
        return str(arguments[0]) if head == "column" else f"{arguments[0]:g}"
    if head in _OPERATORS:
        text = f" {head} ".join(written(argument, nested=True) for argument in arguments)
        return f"({text})" if nested else text
    return (
        written(arguments[0])
        if head in ("category", "text")
        else f"{head}({written(arguments[0])})"
    )


def evaluate(expression: Expression, numbers: Callable[[str], Floats]) -> Floats:
    """Compute an expression from columns of numbers. A gap in one leaves a gap in the result."""
    head, *arguments = expression
    if head == "column":
        return numbers(arguments[0])
    if head == "number":
        return np.asarray(arguments[0], float)
    values = np.broadcast_arrays(*(evaluate(argument, numbers) for argument in arguments))
    with np.errstate(all="ignore"):
        result: Floats = {**_FUNCTIONS, **_OPERATORS}[head](*values)
    undefined = np.atleast_1d(~np.isfinite(result) & ~np.isnan(values).any(0))
    if undefined.any():
        row = int(undefined.argmax())
        inputs = " and ".join(f"{value.flat[row]:g}" for value in values)
        raise InputError(
            f"{written(expression)} has no finite value in data row {row + 1}, where it is given "
            f"{inputs}. Change the term (log1p takes zeros), or correct the cell."
        )
    return result
