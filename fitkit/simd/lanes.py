"""Write a kernel for one learner; run it on WIDTH learners at once, in the processor's vector registers.

A function marked `@kernel` is called with arrays whose last axis is the learner. Inside, that axis is
gone: `w[j, k]` is a `Lanes` value, which holds that weight for WIDTH learners and takes part in
arithmetic like a number. A comparison gives one truth value per lane, so `where(mask, a, b)` stands in
for `if`, and `any_of(mask)` asks whether any learner needs a branch.

Explicit vectors, unlike a compiler's automatic ones, cannot silently fall back to scalar code, and
they give each learner the same instructions whichever lane it is in, so results are the same to the
last bit however learners are batched.

This file teaches Numba the type. Nothing in it is about learning.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

WIDTH = 8  # with fewer, instructions wait on each other, and with more, registers run out

Lanes: TypeAlias = Any  # a value per learner, or an array of such values


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, scalar: Any) -> None:
        self.scalar = scalar
        super().__init__(f"Lanes({scalar})")

    def unify(self, context: Any, other: Any) -> Any:
        """Let a variable start as a plain number, as in `total = 0.0`."""
        return self if isinstance(other, types.Number | types.Boolean) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        """Let a plain number be stored in an array of lanes."""
        return Conversion.safe if isinstance(other, types.Number) else None


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.scalar).get_value_type(), WIDTH))


REAL, BITS, MASK = LanesType(types.float64), LanesType(types.uint64), LanesType(types.boolean)


@lower_cast(types.Boolean, LanesType)
@lower_cast(types.Number, LanesType)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    vector, index = context.get_value_type(target)(ir.Undefined), ir.IntType(32)
    vector = builder.insert_element(vector, context.cast(builder, value, source, target.scalar), index(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(index, WIDTH)(None))


@lower_cast(LanesType, LanesType)
def _integers_to_reals(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return builder.sitofp(value, context.get_value_type(REAL))


def _define(
    function: Any, *forms: tuple[tuple[Any, ...], Any, Callable[..., Any]], own: bool = False
) -> None:
    """Define a function on lanes. A form is (argument types, result type, emitter of instructions).

    A function of our `own` gives lanes even for plain numbers, which a sum is until its first term.
    """

    def form_for(given: tuple[Any, ...]) -> Any:
        kinds = [kind if kind in (BITS, MASK) else REAL for kind in given if isinstance(kind, LanesType)]
        return next((form for form in forms if (kinds or own) and set(kinds) <= set(form[0])), None)

    def result(*given: Any) -> Any:
        return (form := form_for(given)) and form[1]

    arity = len(forms[0][0])
    typers = {1: lambda a: result(a), 2: lambda a, b: result(a, b), 3: lambda a, b, c: result(a, b, c)}
    type_callable(function)(lambda context: typers[arity])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # A helper must not unroll its loops before it is inlined, where their lengths become known.
        builder.function.attributes.add("optsize")
        wanted, _, emit = form_for(signature.args)
        casts = zip(values, signature.args, wanted, strict=True)
        return emit(builder, *(context.cast(builder, *cast) for cast in casts))

    lower_builtin(function, types.Any if own else LanesType, *[types.Any] * (arity - 1))(lower)
    if arity == 2 and not own:
        lower_builtin(function, types.Number, LanesType)(lower)


def _binary(kind: LanesType, instruction: str, **options: Any) -> Any:
    return (kind, kind), kind, lambda builder, a, b: getattr(builder, instruction)(a, b, **options)


def _llvm(name: str) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        signature, full_name = ir.FunctionType(x.type, [x.type]), f"llvm.{name}.v{WIDTH}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), [x])

    return (REAL,), REAL, emit


def _primitive(name: str, *forms: Any) -> Callable[..., Lanes]:
    def function(*arguments: Lanes) -> Lanes:
        raise TypeError(f"{name} works only inside a kernel")

    function.__name__ = function.__qualname__ = name
    _define(function, *forms, own=True)
    return function


# Multiplications and additions may fuse, but nothing is reordered and NaN stays NaN.
for _name in ("add", "sub", "mul"):
    for _function in (getattr(operator, _name), getattr(operator, "i" + _name)):
        _define(_function, _binary(REAL, "f" + _name, flags=["contract"]), _binary(BITS, _name))
for _function in (operator.truediv, operator.itruediv):
    _define(_function, _binary(REAL, "fdiv"))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), ((REAL, REAL), MASK, lambda b, x, y, s=_sign: b.fcmp_ordered(s, x, y)))
for _name in ("and_", "or_", "xor"):
    _define(getattr(operator, _name), _binary(MASK, _name), _binary(BITS, _name))
_define(operator.lshift, _binary(BITS, "shl"))
_define(operator.rshift, _binary(BITS, "lshr"))
_define(operator.neg, ((REAL,), REAL, lambda b, x: b.fneg(x)))
_define(operator.invert, ((MASK,), MASK, lambda b, x: b.not_(x)))
_define(abs, _llvm("fabs"))

floor, sqrt, sin, cos = (_primitive(name, _llvm(name)) for name in ("floor", "sqrt", "sin", "cos"))
where = _primitive("where", ((MASK, REAL, REAL), REAL, lambda b, mask, x, y: b.select(mask, x, y)))
maximum = _primitive(
    "maximum", ((REAL, REAL), REAL, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), y, x))
)
minimum = _primitive(
    "minimum", ((REAL, REAL), REAL, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), y, x))
)
any_of = _primitive(
    "any_of", ((MASK,), types.boolean, lambda b, x: cgutils.is_not_null(b, b.bitcast(x, ir.IntType(WIDTH))))
)
to_bits = _primitive(
    "to_bits", ((REAL,), BITS, lambda b, x: b.bitcast(x, ir.VectorType(ir.IntType(64), WIDTH)))
)
from_bits = _primitive(
    "from_bits", ((BITS,), REAL, lambda b, x: b.bitcast(x, ir.VectorType(ir.DoubleType(), WIDTH)))
)
