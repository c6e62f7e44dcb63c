"""Write a kernel for one learner; run it on many learners at once, in the processor's vector registers.

A function marked `@kernel` is called with arrays whose last axis is the learner. Inside, that axis is
gone: `w[j, k]` is a `Lanes` value, which holds that weight for a group of learners and takes part in
arithmetic like a number. A comparison gives one truth value per lane, so `where(mask, a, b)` stands in
for `if`, and `any_of(mask)` asks whether any learner needs a branch.

A group is WIDTH learners in double precision, or SINGLE_WIDTH in single precision. All of a kernel's
arithmetic is in that one precision, and values of any other type are converted when they are used.

Explicit vectors, unlike a compiler's automatic ones, cannot silently fall back to scalar code, and
they give each learner the same instructions whichever lane it is in, so results are the same to the
last bit however learners are batched.

This file teaches Numba the type. Nothing in it is about learning.
"""

import operator
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

# Both fill 64 bytes. With fewer lanes, instructions wait on each other, and with more, registers run out.
WIDTH, SINGLE_WIDTH = 8, 16

Lanes: TypeAlias = Any  # a value per learner, or an array of such values
PLAIN = types.Integer | types.Float | types.Boolean  # one value that all learners share


class Kind(Enum):
    """What an operation takes or gives, as its scalar types in double and in single precision."""

    REAL = types.float64, types.float32
    DOUBLE = types.float64, types.float64
    BITS = types.uint64, types.uint32  # those of a REAL
    COUNTER = types.uint64, types.uint64
    MASK = types.boolean, types.boolean

    def at(self, width: int) -> Any:
        """The Numba type, which for a width of 1 is a plain number's."""
        scalar = self.value[width == SINGLE_WIDTH]
        return scalar if width == 1 else LanesType(scalar, width)

    def takes(self, given: Any) -> bool:
        scalar = getattr(given, "scalar", given)
        if self is Kind.MASK:
            return isinstance(scalar, types.Boolean)
        if self in (Kind.BITS, Kind.COUNTER):
            return isinstance(given, types.Integer) or scalar in Kind.BITS.value
        return isinstance(given, PLAIN) or (isinstance(given, LanesType) and scalar not in Kind.BITS.value)


REAL, DOUBLE, BITS, COUNTER, MASK = Kind


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, scalar: Any, width: int) -> None:
        self.scalar, self.width = scalar, width
        super().__init__(f"Lanes({scalar} x {width})")

    def unify(self, context: Any, other: Any) -> Any:
        """Let a variable start as a plain number, as in `total = 0.0`."""
        return next((x.at(self.width) for x in (MASK, REAL) if x.takes(self) and x.takes(other)), None)

    def can_convert_from(self, context: Any, other: Any) -> Any:
        """Let any number be stored in an array of real lanes."""
        return Conversion.safe if isinstance(self.scalar, types.Float) and REAL.takes(other) else None


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        scalar = manager.lookup(lanes.scalar).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(scalar, lanes.width))

    def from_argument(self, builder: Any, value: Any) -> Any:
        _keep_loops(builder)
        return value


def _keep_loops(builder: Any) -> None:
    """Stop a function from unrolling its loops before it is inlined, where their lengths become known."""
    builder.function.attributes.add("optsize")


@lower_cast(types.Boolean, LanesType)
@lower_cast(types.Number, LanesType)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    vector, index = context.get_value_type(target)(ir.Undefined), ir.IntType(32)
    vector = builder.insert_element(vector, context.cast(builder, value, source, target.scalar), index(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(index, target.width)(None))


@lower_cast(LanesType, LanesType)
def _to_reals(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    if isinstance(source.scalar, types.Float):
        convert = builder.fpext if target.scalar == types.float64 else builder.fptrunc
    else:
        convert = builder.sitofp if getattr(source.scalar, "signed", False) else builder.uitofp
    return convert(value, context.get_value_type(target))


class Form(NamedTuple):
    """One meaning of an operation."""

    takes: tuple[Kind, ...]
    gives: Kind | None  # None for one plain truth value
    emit: Callable[..., Any]  # takes LLVM's builder and the arguments, and writes the instructions


def _define(function: Any, *forms: Form, own: bool = False) -> None:
    """Define a function on lanes. One of our `own` must also take plain numbers, unlike Python's
    operators."""

    def resolve(*given: Any) -> tuple[Form | None, int]:
        width = max(x.width if isinstance(x, LanesType) else 1 for x in given)
        fitting = (form for form in forms if all(map(Kind.takes, form.takes, given)))
        return next(fitting, None) if own or width > 1 else None, width

    def result(*given: Any) -> Any:
        form, width = resolve(*given)
        return form and (form.gives.at(width) if form.gives else types.boolean)

    arity = len(forms[0].takes)
    typers = {1: lambda a: result(a), 2: lambda a, b: result(a, b), 3: lambda a, b, c: result(a, b, c)}
    type_callable(function)(lambda context: typers[arity])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        form, width = resolve(*signature.args)
        assert form
        if width > 1:
            _keep_loops(builder)
        casts = zip(values, signature.args, (kind.at(width) for kind in form.takes), strict=True)
        return form.emit(builder, *(context.cast(builder, *cast) for cast in casts))

    lower_builtin(function, types.Any if own else LanesType, *[types.Any] * (arity - 1))(lower)
    if arity == 2 and not own:
        lower_builtin(function, types.Number, LanesType)(lower)
        lower_builtin(function, types.Boolean, LanesType)(lower)


def primitive(name: str, form: Form, in_python: Callable[..., Any] | None = None) -> Callable[..., Lanes]:
    """A new function for compiled code, from the instructions that it stands for."""

    def function(*arguments: Lanes) -> Lanes:
        if in_python is None:
            raise TypeError(f"{name} works only inside a kernel")
        return in_python(*arguments)

    function.__name__ = function.__qualname__ = name
    _define(function, form, own=True)
    return function


def shaped_like(value: Any, scalar: Any) -> Any:
    """LLVM's type with as many lanes as a value has, each of this scalar type."""
    return ir.VectorType(scalar, value.type.count) if isinstance(value.type, ir.VectorType) else scalar


def constant_like(value: Any, number: float) -> Any:
    """LLVM's constant of a value's type, with this number in every lane."""
    return value.type([number] * value.type.count if isinstance(value.type, ir.VectorType) else number)


def _bits_each(value: Any) -> int:
    scalar = getattr(value.type, "element", value.type)
    return 32 if scalar in (ir.FloatType(), ir.IntType(32)) else 64


def _binary(kind: Kind, instruction: str, **options: Any) -> Form:
    return Form((kind, kind), kind, lambda builder, a, b: getattr(builder, instruction)(a, b, **options))


def _llvm(name: str) -> Form:
    def emit(builder: Any, x: Any) -> Any:
        lanes = f"v{x.type.count}" if isinstance(x.type, ir.VectorType) else ""
        signature, full_name = ir.FunctionType(x.type, [x.type]), f"llvm.{name}.{lanes}f{_bits_each(x)}"
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), [x])

    return Form((REAL,), REAL, emit)


def _comparison(sign: str) -> Form:
    instruction = "fcmp_unordered" if sign == "!=" else "fcmp_ordered"  # NaN differs from everything
    return Form((REAL, REAL), MASK, lambda builder, a, b: getattr(builder, instruction)(sign, a, b))


def _second_if(sign: str) -> Form:
    return Form((REAL, REAL), REAL, lambda b, x, y: b.select(b.fcmp_ordered(sign, x, y), y, x))


def _any(builder: Any, mask: Any) -> Any:
    return cgutils.is_not_null(builder, builder.bitcast(mask, ir.IntType(getattr(mask.type, "count", 1))))


def _to_bits(builder: Any, x: Any) -> Any:
    return builder.bitcast(x, shaped_like(x, ir.IntType(_bits_each(x))))


def _from_bits(builder: Any, x: Any) -> Any:
    return builder.bitcast(x, shaped_like(x, ir.FloatType() if _bits_each(x) == 32 else ir.DoubleType()))


def _whole_product(builder: Any, a: Any, b: Any) -> Any:
    return _llvm("floor").emit(builder, builder.fadd(builder.fmul(a, b), constant_like(a, 1e-9)))


# Multiplications and additions may fuse, but nothing is reordered and NaN stays NaN.
for _name in ("add", "sub", "mul"):
    for _function in (getattr(operator, _name), getattr(operator, "i" + _name)):
        _define(_function, _binary(REAL, "f" + _name, flags=["contract"]), _binary(BITS, _name))
for _function in (operator.truediv, operator.itruediv):
    _define(_function, _binary(REAL, "fdiv"))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison(_sign))
for _name in ("and_", "or_", "xor"):
    for _function in (getattr(operator, _name), getattr(operator, "i" + _name.strip("_"))):
        _define(_function, _binary(MASK, _name), _binary(BITS, _name))
_define(operator.lshift, _binary(BITS, "shl"))
_define(operator.rshift, _binary(BITS, "lshr"))
_define(operator.neg, Form((REAL,), REAL, lambda b, x: b.fneg(x)))
_define(operator.invert, Form((MASK,), MASK, lambda b, x: b.not_(x)))
_define(abs, _llvm("fabs"))

sqrt, sin, cos = (primitive(name, _llvm(name), getattr(np, name)) for name in ("sqrt", "sin", "cos"))
where = primitive(
    "where", Form((MASK, REAL, REAL), REAL, lambda b, mask, x, y: b.select(mask, x, y)), np.where
)
maximum = primitive("maximum", _second_if("<"), np.maximum)
minimum = primitive("minimum", _second_if(">"), np.minimum)
any_of = primitive("any_of", Form((MASK,), None, _any), np.any)
to_bits = primitive("to_bits", Form((REAL,), BITS, _to_bits))
from_bits = primitive("from_bits", Form((BITS,), REAL, _from_bits))
# floor(a b + 1e-9), always in double precision: in single, 10 × 0.7 could count as 6.
whole_product = primitive("whole_product", Form((DOUBLE, DOUBLE), DOUBLE, _whole_product))
