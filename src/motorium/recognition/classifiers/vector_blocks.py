"""Squared distances between feature vectors, in 16-bit fixed point with SIMD instructions.

A block holds BLOCK_SIZE vectors as int32 (features / 2 + 1, BLOCK_SIZE). Each row has two features
of each vector, and the last row their squared norms. Against float32, this halves the memory and
the instruction count. A distance changes by about 0.0004.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from motorium.utils.array_math import FloatArray, IndexArray
from motorium.utils.compilation import jit_compile

type BlockArray = NDArray[np.int32]

BLOCK_SIZE = 16  # A column has this many temporal nodes, so it is one block.
_TILE_ROW_COUNT = 4  # The sums of this many rows of distances fit the registers of AVX2.
_FIXED_POINT_SCALE = 1024.0
_MAX_NORM = 20.0  # A longer vector is shortened, so that no sum overflows. A node's is below 12.


@jit_compile
def pack_vectors(vectors: FloatArray) -> BlockArray:
    """Convert `vectors` (count, an even size) to blocks. One that is not finite becomes zero."""
    count, size = vectors.shape
    blocks = np.zeros((math.ceil(count / BLOCK_SIZE), size // 2 + 1, BLOCK_SIZE), np.int32)
    features = np.empty(size, np.int16)
    feature_pairs = features.view(np.int32)
    for i in range(count):
        square, squared_norm = np.float32(0), 0
        for k in range(size):
            square += vectors[i, k] * vectors[i, k]
        if not square < np.inf:
            continue
        scale = np.float32(_FIXED_POINT_SCALE * min(_MAX_NORM / math.sqrt(square), 1.0))
        for k in range(size):
            features[k] = np.int32(np.rint(scale * vectors[i, k]))
            squared_norm += features[k] * features[k]
        for k in range(size // 2):
            blocks[i // BLOCK_SIZE, k, i % BLOCK_SIZE] = feature_pairs[k]
        blocks[i // BLOCK_SIZE, size // 2, i % BLOCK_SIZE] = squared_norm
    return blocks


@jit_compile
def compute_distance_matrix(first: BlockArray, second: BlockArray, row_count: int) -> FloatArray:
    """Compute the squared distances from the first `row_count` vectors of `first` to `second`."""
    padded_count = math.ceil(row_count / _TILE_ROW_COUNT) * _TILE_ROW_COUNT
    squares = np.empty((padded_count, len(second) * BLOCK_SIZE), np.float32)
    for block in range(len(second)):
        for row in range(0, row_count, _TILE_ROW_COUNT):
            tile = squares[row:, block * BLOCK_SIZE :]
            _compute_tile(first[row // BLOCK_SIZE], row % BLOCK_SIZE, second[block], tile)
    return squares[:row_count]


@jit_compile
def compute_pair_costs(
    first: BlockArray, second: BlockArray, first_indices: IndexArray, second_indices: IndexArray
) -> FloatArray:
    """Compute the squared distances (pairs, BLOCK_SIZE, BLOCK_SIZE) in each pair of blocks."""
    costs = np.empty((len(first_indices), BLOCK_SIZE, BLOCK_SIZE), np.float32)
    for pair in range(len(costs)):
        rows, columns = first[first_indices[pair]], second[second_indices[pair]]
        for row in range(0, BLOCK_SIZE, _TILE_ROW_COUNT):
            _compute_tile(rows, row, columns, costs[pair, row:])
    return costs


@intrinsic  # type: ignore[untyped-decorator]
def _compute_tile(_context: Any, first: Any, start: Any, second: Any, tile: Any) -> Any:
    """Write the squared distances from the vectors at `start` in `first` to those in `second`.

    `tile` receives (_TILE_ROW_COUNT, BLOCK_SIZE) of them. Numba's own vectorization is a third as
    fast, so this emits LLVM's vector types, which are portable.
    """
    return types.void(first, start, second, tile), _emit_tile


def _emit_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    first, start, second, tile = range(len(arguments))
    integers = ir.VectorType(ir.IntType(32), BLOCK_SIZE)
    floats = ir.VectorType(ir.FloatType(), BLOCK_SIZE)
    to_index = arguments[start].type

    def get_pointer(argument: int, row: Any, column: Any) -> Any:
        array_type = signature.args[argument]
        array = context.make_array(array_type)(context, builder, arguments[argument])
        return cgutils.get_item_pointer(context, builder, array_type, array, [row, column])

    def load_operands(row: Any, offset: int) -> tuple[Any, Any]:
        """Load from `row` one entry of `first` into every lane, and all entries of `second`."""
        column = builder.add(arguments[start], to_index(offset))
        entry = builder.load(get_pointer(first, row, column))
        vector = builder.insert_element(integers(None), entry, to_index(0))
        pointer = builder.bitcast(get_pointer(second, row, to_index(0)), integers.as_pointer())
        broadcast = builder.shuffle_vector(vector, vector, integers(None))
        return broadcast, builder.load(pointer, align=4)

    block = context.make_array(signature.args[first])(context, builder, arguments[first])
    norm_row = builder.sub(builder.extract_value(block.shape, 0), to_index(1))
    sums = [cgutils.alloca_once_value(builder, integers(None)) for _ in range(_TILE_ROW_COUNT)]
    with cgutils.for_range(builder, norm_row) as loop:
        for offset, total in enumerate(sums):
            products = _emit_pair_products(builder, *load_operands(loop.index, offset))
            builder.store(builder.add(builder.load(total), products), total)
    for offset, total in enumerate(sums):
        norms = builder.add(*load_operands(norm_row, offset))
        squares = builder.sub(norms, builder.mul(builder.load(total), integers(2)))
        result = builder.fmul(builder.sitofp(squares, floats), floats(_FIXED_POINT_SCALE**-2))
        pointer = get_pointer(tile, to_index(offset), to_index(0))
        builder.store(result, builder.bitcast(pointer, floats.as_pointer()), align=4)


def _emit_pair_products(builder: Any, first: Any, second: Any) -> Any:
    """Emit the dot product of the two int16 in each lane. On x86 it is one instruction, PMADDWD."""
    narrow, wide = (ir.VectorType(ir.IntType(width), 2 * BLOCK_SIZE) for width in (16, 32))
    factors = (builder.sext(builder.bitcast(vector, narrow), wide) for vector in (first, second))
    products = builder.mul(*factors)
    masks = (first.type(list(range(parity, 2 * BLOCK_SIZE, 2))) for parity in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, mask) for mask in masks))
