"""Recording a model: it is called with real sample arrays and stand-ins for its parameters.

Whatever involves samples alone is thereby computed once, by numpy, in double precision. Only what
touches a parameter leaves a record, as a graph of `Expr`.
"""

import hashlib
from collections.abc import Callable
from typing import Any, NoReturn
from weakref import WeakValueDictionary, finalize

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

COMPARISONS = {
    "less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=",
    "equal": "==", "not_equal": "!=",
}  # fmt: skip
LOGIC = {"bitwise_and", "bitwise_or", "invert"}
_ALIKE = ("exp", "expm1", "log", "sqrt", "erfc", "sin", "cos", "tan", "sinh", "cosh", "tanh")
LIBM = {name: name for name in _ALIKE} | {
    "gammaln": "lgamma", "gamma": "tgamma", "power": "pow", "absolute": "fabs",
    "arcsin": "asin", "arccos": "acos", "arctan": "atan",
}  # fmt: skip
"""numpy's name for each function that the C library supplies, and the library's."""
_ARITHMETIC = {"add", "multiply", "divide", "minimum", "maximum"}
MAX_NODES = 1024
LARGEST = 1e10
"""The largest number that double precision hands on to single precision."""

_COPIES: WeakValueDictionary[bytes, Any] = WeakValueDictionary()
"""By key, the one private copy of each array that has met a parameter."""
_KEYS: dict[int, bytes] = {}
"""The key of each of those copies, by its `id`, since a digest of a long array takes time."""


def _erfc(x: Any) -> Any:
    return Expr("erfc", x)


_DERIVED: dict[str, Callable[..., Any]] = {
    "subtract": lambda a, b: a + -1.0 * b,
    "negative": lambda x: -1.0 * x,
    "positive": lambda x: x,
    "reciprocal": lambda x: 1 / x,
    "square": lambda x: x**2,
    "fabs": np.abs,
    "exp2": lambda x: np.exp(np.log(2) * x),
    "log2": lambda x: np.log(x) / np.log(2),
    "log10": lambda x: np.log(x) / np.log(10),
    "log1p": lambda x: np.log(1 + x),
    "logaddexp": lambda a, b: np.maximum(a, b) + np.log(1 + np.exp(-np.abs(a - b))),
    "erf": lambda x: 1 - _erfc(x),
    "ndtr": lambda x: _erfc(-x / np.sqrt(2)) / 2,
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "logical_and": lambda a, b: a & b,
    "logical_or": lambda a, b: a | b,
    "logical_not": lambda x: ~x,
    "clip": lambda x, low, high: _clip(x, low, high),
    "where": lambda test, a, b: _where(test, a, b),
    "sum": lambda x: _sum(x),
}


def key(value: Any) -> bytes:
    """A digest that is equal for two values computed alike, so that each is computed only once."""
    if isinstance(value, Expr):
        return value.key
    if (name := _KEYS.get(id(value))) is not None:
        return name
    array = np.asarray(value, order="C")
    digest = hashlib.sha1(f"{array.dtype.char}{array.shape}".encode(), usedforsecurity=False)
    digest.update(array.data)
    return digest.digest()


def is_wide(value: Any) -> bool:
    """Whether a value has one element per sample, or per quadrature node."""
    return value.wide if isinstance(value, Expr) else np.ndim(value) > 0


def is_boolean(value: Any) -> bool:
    if isinstance(value, Expr):
        return value.op in COMPARISONS or value.op in LOGIC
    return bool(np.asarray(value).dtype == bool)


def is_number(value: Any, number: float) -> bool:
    return not isinstance(value, Expr) and np.ndim(value) == 0 and bool(value == number)


def _constant(value: Any) -> Any:
    """A plain operand as float64 or bool; a test that all samples pass is simply true."""
    array = np.asarray(value)
    if array.ndim > 1:
        raise TypeError("an array that meets a parameter must have one dimension")
    if array.dtype == bool and array.all():
        return np.True_
    array = array if array.dtype == bool else array.astype(float, copy=False)
    if array.ndim == 0:
        return array[()]
    if (held := _COPIES.get(name := key(array))) is None:
        held = _COPIES[name] = array.copy()  # The caller may yet change its own array in place.
        _KEYS[id(held)] = name
        finalize(held, _KEYS.pop, id(held))
    return held


def _clip(x: Any, low: Any, high: Any) -> Any:
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def _where(test: Any, a: Any, b: Any) -> Any:
    test = test if isinstance(test, Expr) else _constant(test)
    if isinstance(test, np.bool_):
        chosen = a if test else b
        return chosen.copy() if isinstance(chosen, np.ndarray) else chosen
    return Expr("where", test if is_boolean(test) else test != 0, a, b)


def _sum(x: "Expr") -> "Expr":
    if x.size > MAX_NODES:
        raise TypeError(f"np.sum may add up to {MAX_NODES} quadrature nodes, and never sources")
    if not x.wide:
        raise TypeError("np.sum needs a value for each node of a grid; multiply by np.ones(count)")
    return Expr("sum", x)


def apply(op: str, *args: Any) -> Any:
    """Record one operation, unless a constant operand decides it."""
    if op in _DERIVED:
        return _DERIVED[op](*args)
    if op not in (*_ARITHMETIC, *COMPARISONS, *LOGIC, *LIBM):
        raise TypeError(
            f"`{op}` cannot be applied to a value that depends on a parameter. Use arithmetic, "
            "comparisons, np.where, np.clip, elementary functions, erf or gammaln"
        )
    if op in LOGIC:
        args = tuple(x if is_boolean(x) else x != 0 for x in args)
    if op in ("add", "multiply") and all(map(is_boolean, args)):  # as in numpy
        op = "bitwise_or" if op == "add" else "bitwise_and"
    if op in ("add", "multiply", "bitwise_and"):
        for this, other in (args, args[::-1]):
            this = this if isinstance(this, Expr) else _constant(this)
            if is_number(this, 0 if op == "add" else 1) and is_boolean(other) == (op in LOGIC):
                return other
            if is_number(this, 0) and op != "add":
                return this
    return Expr(op, *args)


def _is_computed(value: Any) -> bool:
    return isinstance(value, Expr) and value.op != "parameter"


def _rounded(value: Any) -> Any:
    """A mark that a value is computed as written, in double precision, before it is used."""
    return Expr("rounded", value) if _is_computed(value) else value


class Expr(NDArrayOperatorsMixin):
    """A value that depends on a free parameter: `op` applied to `args`."""

    def __init__(self, op: str, *args: Any) -> None:
        self.op = op
        self.args: tuple[Any, ...] = tuple(a if isinstance(a, Expr) else _constant(a) for a in args)
        self.keys = tuple(map(key, self.args))
        self.key = hashlib.sha1(op.encode() + b"".join(self.keys), usedforsecurity=False).digest()
        self.wide: bool = op != "sum" and any(map(is_wide, self.args))
        self.size: int = max(arg.size for arg in self.args) if self.wide else 1
        self.holds_stable: bool = self.wide and (
            op == "stable" or any(isinstance(a, Expr) and a.holds_stable for a in self.args)
        )

    @classmethod
    def parameter(cls, index: int) -> "Expr":
        return cls("parameter", index)

    @staticmethod
    def call_stable(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
        """Record a call of a function that is marked as `stable`.

        `function` returns its value and the conditions that it requires. The record holds the value
        as written, the value for arguments that are rounded from double precision, and the
        conditions under which the second may stand for the first.
        """
        exact, conditions = function(*args, **kwargs)
        fast, given = exact, [x for x in (*args, *kwargs.values()) if _is_computed(x)]
        if given:
            fast, conditions = function(
                *map(_rounded, args), **{name: _rounded(x) for name, x in kwargs.items()}
            )
            conditions += [np.abs(x) <= LARGEST for x in given if x.wide]
        never = any(not np.all(x) for x in conditions if not isinstance(x, Expr))
        if never or not (isinstance(exact, Expr) and exact.wide):
            return exact
        return Expr("stable", exact, fast, *(x for x in conditions if isinstance(x, Expr)))

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        # `x *= y` arrives with `out`; the new value is returned, and x is bound to it.
        if options.keys() - {"out"}:
            raise TypeError(
                f"np.{ufunc.__name__} cannot take `where` or other options; use np.where"
            )
        return apply(ufunc.__name__ if method == "__call__" else method, *inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if options:
            raise TypeError(f"pass the arguments of np.{function.__name__} by position")
        return apply(function.__name__, *args)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"a value that depends on a parameter has no `.{name}`. Use functions such as np.sum "
            "and np.where"
        )

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise TypeError("a value that depends on a parameter cannot be indexed. Use np.where")

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "`if`, `and`, `or`, `min`, `max` and `a < x < b` cannot test a parameter. "
            "Use np.where, `&`, `|`, np.minimum and np.maximum"
        )

    def __float__(self) -> NoReturn:
        raise TypeError("a parameter is not a plain number here. Use numpy's functions, not math's")

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError(
            "a parameter cannot be put in an array or passed to scipy.stats. Use np.where and "
            "the functions of gwcensus.population.shapes"
        )
