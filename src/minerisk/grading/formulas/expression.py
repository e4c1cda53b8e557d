"""The language of formulas: reading one safely, and computing it for many sites at once.

Formulas come from presets and model files, so they are not trusted. ``parse`` builds a new tree of
numbers, factors and calls of the functions below, and refuses all else. Only that tree is run.
"""

import ast
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise, product
from threading import Lock
from typing import Any

import numpy as np
from simpleeval import SimpleEval

from minerisk.messages import InputError, Message, say
from minerisk.utils.array_types import Floats
from minerisk.utils.text import shown

MAX_LENGTH, MAX_DEPTH, MAX_EXPONENT = 1000, 50, 100
_MOST_OUTCOMES = 100

_OF_ONE: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "log10": np.log10,
    "sin": lambda x: np.sin(np.radians(x)),
    "cos": lambda x: np.cos(np.radians(x)),
    "tan": lambda x: np.where(x % 180 == 90, np.nan, np.tan(np.radians(x))),
    "asin": lambda x: np.degrees(np.arcsin(x)),
    "acos": lambda x: np.degrees(np.arccos(x)),
    "atan": lambda x: np.degrees(np.arctan(x)),
}
_OF_SEVERAL: dict[str, Callable[..., Any]] = {
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mult": np.multiply,
    "Div": np.divide,
    "Pow": np.power,
    "UAdd": np.positive,
    "USub": np.negative,
}


def _equal(left: Floats, right: Floats) -> Any:
    """Equal but for binary rounding, so that a site on a chart's line stays on it."""
    return np.abs(left - right) <= 1e-12 * np.abs(right)


_CONDITIONS: dict[str, Callable[..., Any]] = {
    "Eq": _equal,
    "NotEq": lambda a, b: ~_equal(a, b),
    "Lt": lambda a, b: (a < b) & ~_equal(a, b),
    "Gt": lambda a, b: (a > b) & ~_equal(a, b),
    "LtE": lambda a, b: (a < b) | _equal(a, b),
    "GtE": lambda a, b: (a > b) | _equal(a, b),
    "Not": np.logical_not,
    "And": lambda *values: reduce(np.logical_and, values),
    "Or": lambda *values: reduce(np.logical_or, values),
}


def _keeping_gaps(function: Callable[..., Any]) -> Callable[..., Floats]:
    """The result is NaN where an argument is, and where it would be infinite."""

    def computed(*values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            result = function(*map(np.asarray, values))
        known = reduce(np.logical_and, map(np.isfinite, values), np.isfinite(result))
        return np.where(known, result, np.nan)

    return computed


def _choose(condition: Floats, yes: Floats, no: Floats) -> Floats:
    return np.where(np.isnan(condition), np.nan, np.where(condition, yes, no))


_FUNCTIONS: dict[str, Callable[..., Floats]] = {
    name: _keeping_gaps(function)
    for name, function in (_OF_ONE | _OF_SEVERAL | _ARITHMETIC | _CONDITIONS).items()
} | {"if": _choose}
_EVALUATOR, _EVALUATOR_LOCK = SimpleEval(operators={}, functions=_FUNCTIONS, names={}), Lock()
_QUOTED_NAME = re.compile(r"`([^`]+)`|(?<![\w)\]])\[([^\[\]]+)\]")
_TYPED = str.maketrans(
    {"^": "**", "≤": "<=", "≥": ">="} | dict(zip("×÷−（），＜＞", "*/-(),<>", strict=True))
)


@dataclass(frozen=True)
class Expression:
    """A formula that has been checked."""

    tree: ast.expr
    factors: list[str]
    """Those that it uses, in the order in which they are first read."""

    def __call__(self, values: Mapping[str, Floats]) -> Floats:
        """The result for each site. It is NaN where an input is, or where it has no value."""
        with _EVALUATOR_LOCK:
            _EVALUATOR.names = {name: values[name] for name in self.factors}
            try:
                return np.asarray(_EVALUATOR.eval("", self.tree), dtype=float)
            finally:
                _EVALUATOR.names = {}

    def outcomes(self) -> set[float] | None:
        """Every result that it can give; None unless they are few."""
        return _outcomes(self.tree)


def parse(
    text: str, owner: str, factors: Iterable[str], constants: Mapping[str, float] | None = None
) -> Expression:
    """Read the formula of ``owner``, or raise an InputError that says what is wrong with it."""
    return _Parser(text, owner, factors, {"pi": math.pi, **(constants or {})}).parse()


def refusal(owner: str, text: str, cause: Message) -> InputError:
    return InputError(
        "The formula of '{name}' is refused: {formula}. {cause}",
        name=shown(owner),
        formula=shown(text, length=80),
        cause=cause,
    )


def _name_key(name: str) -> str:
    """Python reads names in this form."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


class _Parser:
    def __init__(
        self, text: str, owner: str, factors: Iterable[str], constants: Mapping[str, float]
    ) -> None:
        self.text, self.owner = text, owner
        self.factors = {_name_key(name): name for name in factors}
        self.constants = {_name_key(name): value for name, value in constants.items()}
        self.quoted: dict[str, str] = {}
        self.used: dict[str, None] = {}

    def refused(self, cause: Message) -> InputError:
        return refusal(self.owner, self.text, cause)

    def parse(self) -> Expression:
        if len(self.text) > MAX_LENGTH:
            raise self.refused(say("It is longer than {limit} characters.", limit=MAX_LENGTH))
        code = " ".join(_QUOTED_NAME.sub(self._stand_in, self.text).translate(_TYPED).split())
        try:
            if re.search(r"""['"#\\]""", code):
                raise SyntaxError
            tree = ast.parse(code, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = say(
                "It cannot be read. Check its brackets and signs, use no quotes, and put a name "
                "with spaces or marks in square brackets, as in [Mining height]."
            )
            raise self.refused(cause) from error
        tree = self._checked(tree, 0)
        if not self.used:
            raise self.refused(say("It uses no factor."))
        return Expression(tree, list(self.used))

    def _stand_in(self, quoted: re.Match[str]) -> str:
        name = f"_quoted_{len(self.quoted)}"
        self.quoted[name] = _name_key(quoted[1] or quoted[2])
        return f" {name} "

    def _checked(self, node: ast.expr, depth: int) -> ast.expr:
        if depth > MAX_DEPTH:
            raise self.refused(say("It is nested more than {limit} deep.", limit=MAX_DEPTH))

        def call(function: str | ast.AST, *arguments: ast.expr) -> ast.expr:
            name = function if isinstance(function, str) else type(function).__name__
            if name not in _FUNCTIONS:
                raise self._not_allowed()
            return self._call(name, [self._checked(each, depth + 1) for each in arguments])

        match node:
            case ast.Constant(int() | float() as value):
                return self._number(float(value) if abs(value) < 1e300 else math.nan)
            case ast.Name(name):
                return self._name(self.quoted.get(name, name))
            case ast.UnaryOp(operator, operand):
                return call(operator, operand)
            case ast.BinOp(left, operator, right):
                return call(operator, left, right)
            case ast.BoolOp(operator, values):
                return call(operator, *values)
            case ast.Compare(left, operators, others):
                # 0 < x < 1 reads x twice, so chains within x would double the work at each level.
                inner = (each for middle in others[:-1] for each in ast.walk(middle))
                if any(isinstance(each, ast.Compare) for each in inner):
                    raise self._not_allowed()
                pairs = zip(operators, pairwise([left, *others]), strict=True)
                return self._call("And", [call(operator, *pair) for operator, pair in pairs])
            case ast.IfExp(condition, yes, no):
                return call("if", condition, yes, no)
            case ast.Call(ast.Name(name), arguments, []):
                return call(self._function(name.casefold(), len(arguments)), *arguments)
        raise self._not_allowed()

    def _not_allowed(self) -> InputError:
        return self.refused(
            say(
                "A formula may hold only numbers, factors, + - * / ^, comparisons, conditions "
                "and these functions: {functions}.",
                functions=", ".join([*_OF_ONE, *_OF_SEVERAL, "IF"]),
            )
        )

    def _function(self, name: str, count: int) -> str:
        if name not in _FUNCTIONS:
            raise self._not_allowed()
        if count < 2 if name in _OF_SEVERAL else count != (3 if name == "if" else 1):
            raise self.refused(say("{name} is given the wrong number of values.", name=name))
        return name

    def _name(self, name: str) -> ast.expr:
        if name in self.factors:
            self.used[self.factors[name]] = None
            return ast.Name(self.factors[name])
        if name in self.constants:
            return self._number(self.constants[name])
        known = shown(", ".join(self.factors.values()), length=200)
        raise self.refused(
            say(
                "'{name}' is not among the numeric factors: {known}.", name=shown(name), known=known
            )
        )

    def _number(self, value: float) -> ast.expr:
        if not math.isfinite(value):
            raise self.refused(say("It holds a number that is too large or has no value."))
        return ast.Constant(value)

    def _call(self, name: str, arguments: list[ast.expr]) -> ast.expr:
        """A call on numbers alone is computed now, so that 9^9^9 is refused on loading."""
        numbers = [_constant(each) for each in arguments]
        if name == "Pow" and abs(numbers[1] or 0) > MAX_EXPONENT:
            raise self.refused(say("It holds a power above {limit}.", limit=MAX_EXPONENT))
        if None not in numbers:
            return self._number(float(_FUNCTIONS[name](*numbers)))
        return ast.Call(ast.Name(name), arguments, [])


def _constant(node: ast.expr) -> float | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, float) else None


def _outcomes(node: ast.expr) -> set[float] | None:
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
        return None if (number := _constant(node)) is None else {number}
    if (name := node.func.id) in _CONDITIONS:
        return {0.0, 1.0}
    arguments = node.args[name == "if" :]
    parts = [found for each in arguments if (found := _outcomes(each))]
    if len(parts) < len(arguments) or math.prod(map(len, parts)) > _MOST_OUTCOMES:
        return None
    if name == "if":
        return set.union(*parts)
    return {float(_FUNCTIONS[name](*values)) for values in product(*parts)}
