"""Many signatures as rows of tokens, and the loops over them that take most of training's time.

The loops share this file because Numba renews a kernel only when the kernel's own file changes.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic

from gazestream.core.classify.signature import TOKENS
from gazestream.core.jit import Array, kernel

WIDTH = 8
"""The columns of a block. A token's row in a block takes one instruction to add."""


@dataclass(frozen=True)
class TokenRows:
    """The winning tokens of each signature. A choice of rows copies none of the tokens."""

    tokens: Array
    starts: Array
    ends: Array

    @classmethod
    def of(cls, rows: Iterable[Array]) -> "TokenRows":
        parts = [np.zeros(0, np.uint32), *(row.view(np.uint32) for row in rows)]
        edges = np.cumsum(list(map(len, parts)))
        return cls(np.concatenate(parts), edges[:-1], edges[1:])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Array | slice) -> "TokenRows":
        # The kernels would be compiled again for arrays with a stride.
        return TokenRows(self.tokens, self.starts[rows].copy(), self.ends[rows].copy())

    def __iter__(self) -> Iterator[Array]:
        return (self.tokens[start:end] for start, end in zip(self.starts, self.ends, strict=True))

    @property
    def filled(self) -> Array:
        """How many tokens each row holds, or 1 if none."""
        return np.maximum(self.ends - self.starts, 1)

    def counts(self, labels: Array) -> Array:
        """For each class, how many of its rows hold each token."""
        counts = np.zeros((labels.max(initial=0) + 1, TOKENS), np.int32)
        _count(self.tokens, self.starts, self.ends, labels, counts)
        return counts

    def sums(self, table: Array) -> Array:
        """For each row, the sum of its tokens' rows in a table."""
        parts = []
        for first in range(0, table.shape[1], WIDTH):
            columns, block = table[:, first : first + WIDTH], new_block()
            block[:, : columns.shape[1]] = columns
            parts.append(_sums(self.tokens, self.starts, self.ends, block))
        return np.hstack(parts)[:, : table.shape[1]]


def new_block() -> Array:
    """WIDTH columns of zeros with a row for each token. No row lies across two cache lines."""
    memory = np.zeros((TOKENS + 1) * WIDTH, np.float32)
    first = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[first : first + TOKENS * WIDTH].reshape(TOKENS, WIDTH)


def _add_row(context: Any, target: Any, to: Any, source: Any, row: Any, factor: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), WIDTH)

        def address(kind: Any, array: Any, index: Any) -> Any:
            data = context.make_array(kind)(context, builder, array).data
            return builder.gep(builder.bitcast(data, vector.as_pointer()), [index])

        factors = vector(None)
        for lane in range(WIDTH):
            factors = builder.insert_element(factors, arguments[4], ir.IntType(32)(lane))
        added = builder.fmul(builder.load(address(source, *arguments[2:4]), align=4), factors)
        total = address(target, *arguments[:2])
        builder.store(builder.fadd(builder.load(total, align=4), added), total, align=4)
        return context.get_dummy_value()

    return numba.void(target, numba.int64, source, numba.int64, numba.float32), write


add_row: Callable[[Array, int, Array, int, float], None] = intrinsic(_add_row)
"""`add_row(target, to, source, row, factor)` is `target[to] += source[row] * factor`, for rows of
WIDTH float32. The compiler does not find the vector instructions by itself."""


@kernel
def _count(tokens: Array, starts: Array, ends: Array, labels: Array, counts: Array) -> None:
    for row in range(len(labels)):
        own = counts[labels[row]]
        for token in tokens[starts[row] : ends[row]]:
            own[token] += 1


@kernel
def _sums(tokens: Array, starts: Array, ends: Array, block: Array) -> Array:
    sums = np.zeros((len(starts), WIDTH), np.float32)
    for row in range(len(starts)):
        for token in tokens[starts[row] : ends[row]]:
            add_row(sums, row, block, token, 1)
    return sums


@kernel
def descend(
    tokens: Array,
    starts: Array,
    ends: Array,
    weights: Array,
    scale: Array,
    softness: Array,
    curvature: Array,
    signs: Array,
    order: Array,
    duals: Array,
    slopes: Array,
    block: Array,
    bias: Array,
) -> Array:
    """One pass of dual coordinate descent on the squared hinge loss, for a block of classes.

    Returns the slope that each class met.
    """
    met = np.zeros(len(bias))
    sums, steps = np.zeros((1, WIDTH), np.float32), np.zeros((1, WIDTH), np.float32)
    for row in order:
        own, changed = tokens[starts[row] : ends[row]], False
        sums[:] = 0
        for token in own:
            add_row(sums, 0, block, token, 1)
        for k in range(len(bias)):
            score = sums[0, k] * scale[row] + bias[k]
            slopes[row, k] = signs[row, k] * score - 1 + softness[row] * duals[row, k]
            change = max(-slopes[row, k] / curvature[row], -duals[row, k])
            duals[row, k] += change
            met[k] += abs(change) * curvature[row]
            bias[k] += change * signs[row, k]
            steps[0, k] = change * signs[row, k] * scale[row]
            changed |= change != 0
        if changed:
            for token in own:
                add_row(block, token, steps, 0, weights[token])
    return met
