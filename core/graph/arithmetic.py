"""The nodes that only work out a value. Each takes its inputs and options by name, and returns its outputs in order."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

_EQUAL = 1e-6
_MATHS: dict[str, Callable[[float, float], float]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "minimum": min,
    "maximum": max,
    "power": math.pow,
    "modulo": operator.mod,
    "absolute": lambda a, _: abs(a),
    "sine": lambda a, _: math.sin(math.radians(a)),
    "cosine": lambda a, _: math.cos(math.radians(a)),
}
_VECTOR_MATHS: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    "dot_product": np.dot,
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "cross_product": np.cross,
    "distance": math.dist,
    "angle": lambda a, b: math.degrees(math.atan2(a[0] * b[1] - a[1] * b[0], a[0] * b[0] + a[1] * b[1])),
    "length": lambda a, _: math.hypot(*a),
    "normalize": lambda a, _: a / (math.hypot(*a) or 1.0),
}
_CONDITIONS: dict[str, Callable[[Any, Any], bool]] = {
    "greater": operator.gt,
    "less": operator.lt,
    "at_least": operator.ge,
    "at_most": operator.le,
    "equal": lambda a, b: abs(a - b) <= _EQUAL,
    "not_equal": lambda a, b: abs(a - b) > _EQUAL,
    "and": operator.and_,
    "or": operator.or_,
    "not": lambda a, _: not a,
    "exclusive_or": operator.xor,
}


def _maths(a: float, b: float, operation: str) -> tuple[float]:
    try:
        result = _MATHS[operation](a, b)
    except (ArithmeticError, ValueError):
        result = 0.0
    return (result if math.isfinite(result) else 0.0,)


def _vector_maths(a: np.ndarray, b: np.ndarray, operation: str) -> tuple[float, np.ndarray]:
    result = _VECTOR_MATHS[operation](a, b)
    return (math.hypot(*result), result) if isinstance(result, np.ndarray) else (float(result), np.full(3, result))


def _normalize(value: float, minimum: float, maximum: float, clamp: bool) -> tuple[float]:
    result = float(value >= maximum) if maximum == minimum else (value - minimum) / (maximum - minimum)
    return (min(max(result, 0.0), 1.0) if clamp else result,)


def _condition(a: Any, b: Any, operation: str) -> tuple[bool]:
    return (_CONDITIONS[operation](a, b),)


def _switch(switch: bool, if_false: Any, if_true: Any) -> tuple[Any]:
    return (if_true if switch else if_false,)


FUNCTIONS: dict[str, Callable[..., tuple[Any, ...]]] = {
    "maths": _maths,
    "vector_maths": _vector_maths,
    "normalize": _normalize,
    "separate": lambda vector: tuple(vector.tolist()),
    "compare": _condition,
    "logic": _condition,
    "is_material": lambda material, wanted: (material == wanted,),
    **dict.fromkeys(("switch_number", "switch_vector", "switch_text"), _switch),
}
