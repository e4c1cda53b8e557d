"""SIMD operations on blocks of eight doubles, and the decorators that compile the solvers.

The solvers' loops are a few dozen numbers long, which is too short for a compiler's own
vectoriser. These operations are plain LLVM vectors, so they compile to whatever the processor has
(AVX-512, AVX2, SSE or NEON). Nothing here checks bounds: arrays are padded to whole blocks.
"""

import operator
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_jitable, register_model

from minerisk import solvers
from minerisk.solvers.compiled.disk_cache import cached_njit
from minerisk.utils.array_types import Floats

VECTOR_WIDTH = 8
ACCUMULATORS = 8 if "+avx512f" in (config.CPU_FEATURES or get_host_cpu_features()) else 4
"""How many blocks a loop can keep in this processor's registers. It changes no result."""
TAG_MASK = 2**16 - 1
"""A tag is a position, kept in the lowest bits of a double for argmax. This is the largest."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DOUBLES = ir.VectorType(ir.DoubleType(), VECTOR_WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), VECTOR_WIDTH)
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


@cache
def _source_checksum() -> int:
    """A checksum of every solver's source, since any of them may be compiled into another."""
    paths = sorted(Path(solvers.__file__).parent.rglob("*.py"))
    return zlib.crc32(b"".join(path.read_bytes() for path in paths))


def compiled(function: _Function) -> _Function:
    """Compile on first use, keep the result on disk, and let other threads run meanwhile."""
    # numba names its cache after the function, and would not notice a change in another file.
    function.__qualname__ += f"_{_source_checksum():x}"
    return cached_njit(nogil=True, error_model="numpy")(function)


def inlined(function: _Function) -> _Function:
    """Compile as part of a `compiled` caller. The function can neither make nor return an array.

    That spares it the counting of references, and inlining spares it the passing of many arrays.
    Together they would take half of the solvers' time.
    """
    register = register_jitable(_nrt=False, forceinline=True, error_model="numpy")
    return cast(_Function, register(function))


def aligned_empty(rows: int, columns: int, dtype: Any = np.float64) -> Floats:
    """A matrix that starts on a cache line, so that no block of it straddles two."""
    memory = np.empty(rows * columns + 2 * VECTOR_WIDTH, dtype)
    start = -np.int64(memory.ctypes.data) % 64 // memory.itemsize
    return memory[start : start + rows * columns].reshape(rows, columns)


register_jitable(aligned_empty)


_VectorType = type("_VectorType", (types.Type,), {"__module__": __name__})
_vector = _VectorType("vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def _shuffle(builder: Any, vector: Any, order: list[int] | int) -> Any:
    mask = ir.VectorType(ir.IntType(32), VECTOR_WIDTH)(order)
    return builder.shuffle_vector(vector, vector, mask)


def _broadcast(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.VectorType(value.type, VECTOR_WIDTH)(ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, ir.IntType(32)(0)), 0)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A vector pointer to array[position], for a position that is an integer or (row, column)."""
    kind, offset = signature.args[0], arguments[1]
    array = context.make_array(kind)(context, builder, arguments[0])
    if kind.ndim == 2:
        row, column = (builder.extract_value(offset, axis) for axis in range(2))
        offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    vector = ir.VectorType(context.get_data_type(kind.dtype), VECTOR_WIDTH)
    return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())


@_operation
def load(typing: Any, array: Any, position: Any) -> Any:
    """The block of a C-ordered array of singles or doubles that starts at a position."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(_address(context, builder, signature, arguments), align=4)
        return block if block.type == _DOUBLES else builder.fpext(block, _DOUBLES)

    return (_vector(array, position), generate) if array.layout == "C" else None


@_operation
def repeat(typing: Any, array: Any, position: Any) -> Any:
    """A block with one entry of a C-ordered array of doubles in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        entry = builder.bitcast(address, ir.DoubleType().as_pointer())
        return _broadcast(builder, builder.load(entry))

    return (_vector(array, position), generate) if array.layout == "C" else None


@_operation
def store(typing: Any, array: Any, position: Any, block: Any) -> Any:
    """Write a block into a C-ordered array of singles or doubles."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block = arguments[2]
        if array.dtype == types.float32:
            block = builder.fptrunc(block, ir.VectorType(ir.FloatType(), VECTOR_WIDTH))
        builder.store(block, _address(context, builder, signature, arguments), align=4)

    return (types.void(array, position, _vector), generate) if array.layout == "C" else None


@_operation
def fill(typing: Any, value: Any) -> Any:
    """A block with one value in every lane."""
    return _vector(types.float64), lambda _, builder, __, values: _broadcast(builder, values[0])


def _lanewise(instruction: Callable[..., Any], *operands: Any) -> Any:
    """The signature and code of an instruction whose operands are blocks or single numbers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return instruction(builder, *(_broadcast(builder, value) for value in arguments))

    return _vector(*(_vector if kind == _vector else types.float64 for kind in operands)), generate


def _arithmetic(python: Callable[..., Any], name: str) -> None:
    @_operation
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return _lanewise(lambda ir, x, y: getattr(ir, name)(x, y, flags=["contract"]), a, b)

    overload(python)(lambda a, b: (lambda a, b: apply(a, b)) if _vector in (a, b) else None)


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")


def _choose(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return _choose(builder, a, b, b, a)


@_operation
def where_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then` if a < b, else `otherwise`."""
    return _lanewise(_choose, a, b, then, otherwise)


@_operation
def larger(typing: Any, a: Any, b: Any) -> Any:
    """In each lane, b if it is the larger, else a. A NaN in b is passed over."""
    return _lanewise(_larger, a, b)


@_operation
def power_of_two(typing: Any, block: Any) -> Any:
    """2^k, for lanes whose lowest twelve bits hold the whole number k."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.add(builder.bitcast(arguments[0], _INTEGERS), _INTEGERS(1023))
        return builder.bitcast(builder.shl(biased, _INTEGERS(52)), _DOUBLES)

    return _vector(_vector), generate


def _reduction(instruction: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = arguments[0]
        for half in (4, 2, 1):
            swapped = _shuffle(builder, block, [lane ^ half for lane in range(VECTOR_WIDTH)])
            block = instruction(builder, block, swapped)
        return builder.extract_element(block, ir.IntType(32)(0))

    return types.float64(_vector), generate


@_operation
def total(typing: Any, block: Any) -> Any:
    """The sum of the lanes."""
    return _reduction(lambda builder, a, b: builder.fadd(a, b))


@_operation
def largest(typing: Any, block: Any) -> Any:
    """The largest of the lanes."""
    return _reduction(_larger)


@_operation
def tagged(typing: Any, block: Any, start: Any) -> Any:
    """The block with each lane's position in its lowest bits: a maximum then says where it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _INTEGERS(list(range(VECTOR_WIDTH)))
        positions = builder.or_(_broadcast(builder, arguments[1]), lanes)
        bits = builder.and_(builder.bitcast(arguments[0], _INTEGERS), _INTEGERS(~TAG_MASK))
        return builder.bitcast(builder.or_(bits, positions), _DOUBLES)

    return _vector(_vector, types.int64), generate


@_operation
def tag_of(typing: Any, value: Any) -> Any:
    """The position that `tagged` put in a number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.and_(builder.bitcast(arguments[0], ir.IntType(64)), ir.IntType(64)(TAG_MASK))

    return types.int64(types.float64), generate
