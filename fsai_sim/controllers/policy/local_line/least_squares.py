"""The normal equations of the nodes' moves, where each error depends on neighbouring nodes only.

They are a flat table with a row for each node: the matrix's diagonal, the three entries to its
left, and the right-hand side. A constant row length lets the compiler keep the sums in registers.
"""

import numpy as np

from fsai_sim.support.compiling import inline
from fsai_sim.support.geometry import Floats

ROW, _RIGHT_SIDE = 5, 4


@inline
def add_square(
    table: Floats, first: int, slopes: tuple[float, ...], error: float, weight: float
) -> None:
    """Adds the square of an error, given its slopes by the moves of the nodes from `first` on."""
    for a in range(len(slopes)):
        at, weighted = ROW * (first + a), weight * slopes[a]
        table[np.uintp(at + _RIGHT_SIDE)] -= weighted * error
        for b in range(len(slopes)):
            if b <= a:
                table[np.uintp(at + a - b)] += weighted * slopes[b]


@inline
def solve(table: Floats, factors: Floats, moves: Floats) -> None:
    """By L D Lᵀ. `factors` is scratch space, as long as the table.

    It keeps the table, so more can be added, and unlike `solve_banded` works in registers.
    """
    r1 = r2 = r3 = z1 = z2 = z3 = 0.0  # 1 / D and the forward solution, so many rows above
    l1 = l2 = above = 0.0  # of L: in the last row, and `l1` of the one before that
    for k in range(len(moves)):
        row, own = table[ROW * k :], factors[ROW * k :]
        u2 = row[2] - row[3] * above
        u1 = row[1] - row[3] * l2 - u2 * l1
        above, l1, l2, l3 = l1, u1 * r1, u2 * r2, row[3] * r3
        r1, r2, r3 = 1.0 / (row[0] - row[3] * l3 - u2 * l2 - u1 * l1), r1, r2
        z1, z2, z3 = row[_RIGHT_SIDE] - l3 * z3 - l2 * z2 - l1 * z1, z1, z2
        own[0], own[1], own[2], own[3] = z1 * r1, l1, l2, l3
    z1 = z2 = z3 = 0.0  # now what the rows below take from each of the next three
    for k in range(len(moves) - 1, -1, -1):
        own = factors[ROW * k :]
        moves[k] = move = own[0] - z1
        z1, z2, z3 = z2 + own[1] * move, z3 + own[2] * move, own[3] * move
