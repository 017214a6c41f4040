"""The tree of branch_and_bound.py, compiled for large linear searches, which can visit millions of its nodes.

Terms are numbered among the free ones, and a set of them is a bit mask. A subset with d free slopes is worth
RSS * scale[d] + shift[d].
"""

import numpy as np
from numba import njit

from prespec.data.analysis_data import Floats, Index
from prespec.kernels.jit import subroutine

SLACK = 1 + 1e-8  # near ties are all returned, for the caller to settle


@njit(cache=True, error_model="numpy")
def contending_subsets(
    swept: Floats, edges: Index, products: Index, scale: Floats, shift: Floats, best: Floats, budget: int
) -> tuple[list[tuple[int, float]], bool]:
    """The terms dropped and the RSS, of each subset that was among the best few when met; and whether that is all.

    `swept` is the full model's, for the free columns and the outcome. Term t has columns edges[t] to edges[t + 1].
    `best` has the values to beat, in a row for each size or in one for all.
    """
    terms, outcome, keep, by_size = len(products), len(swept) - 1, best.shape[1], len(best) > 1
    found = [(0, swept[outcome, outcome])]
    # One node for each depth: its matrix, its free terms dearest first with the RSS without each, and its next branch.
    matrices, scratch = np.empty((terms + 1, outcome + 1, outcome + 1)), np.empty((outcome + 1, outcome + 1))
    order, without = np.empty((terms + 1, terms), np.int64), np.empty((terms + 1, terms))
    state, columns = np.zeros((terms + 1, 6), np.int64), np.empty(outcome + 1, np.int64)
    free, branch, dropped, size, slopes, extra = state.T
    for row in range(outcome + 1):
        for column in range(outcome + 1):
            matrices[0, row, column] = swept[row, column]
    for term in range(terms):
        order[0, term] = term
    depth, free[0], branch[0], size[0], slopes[0] = 0, terms, terms, terms, outcome
    extra[0] = _rank(matrices[0], scratch, columns, edges, order[0], without[0], terms)

    while depth >= 0 and budget:
        branch[depth] -= 1
        at = branch[depth]
        if at < 0:
            depth -= 1
            continue
        term, rss = order[depth, at], without[depth, at]
        extra[depth] -= edges[term + 1] - edges[term] - 1
        hopeful = False
        for smaller in range(size[depth] - free[depth] + at, size[depth]):
            fewest = smaller + extra[depth]
            if rss * scale[fewest] + shift[fewest] <= best[smaller * by_size, keep - 1] * SLACK:
                hopeful = True
                break
        if not hopeful:
            continue

        # The child's columns: those of the terms that leave, those that stay free, and the outcome.
        # A literal 0 would have the subroutines compiled a second time, for that value.
        child, leaving, count = depth + 1, (products[term] & ~dropped[depth]) | (1 << term), int(np.intp(0))
        free[child], dropped[child], size[child] = 0, dropped[depth], size[depth]
        for other in order[depth, at : free[depth]]:
            if leaving >> other & 1:
                dropped[child], size[child] = dropped[child] | (1 << other), size[child] - 1
                count = _append(columns, count, edges[other], edges[other + 1])
            else:
                order[child, free[child]] = other
                free[child] += 1
        if leaving & ~dropped[child]:
            continue  # this branch keeps a product that needs the term
        gone, slopes[child] = count, slopes[depth] - count
        for other in order[child, : free[child]]:
            count = _append(columns, count, edges[other], edges[other + 1])
        columns[count] = outcome
        rss = _unsweep(matrices[depth], matrices[child], columns, gone, count + 1)

        value, leading = rss * scale[slopes[child]] + shift[slopes[child]], best[size[child] * by_size]
        if value <= leading[keep - 1] * SLACK:
            found.append((dropped[child], rss))
            for place in range(keep):
                value, leading[place] = max(value, leading[place]), min(value, leading[place])
        ranked = _rank(matrices[child], scratch, columns, edges, order[child], without[child], free[child])
        depth, branch[child], extra[child], budget = child, free[child], extra[depth] + ranked, budget - 1
    return found, depth < 0


@subroutine
def _append(columns: Index, count: int, start: int, stop: int) -> int:
    for column in range(start, stop):
        columns[count + column - start] = column
    return count + stop - start


@subroutine
def _unsweep(source: Floats, target: Floats, columns: Index, gone: int, count: int) -> float:
    """Takes the first of these columns out of the model, updating only the others. Gives the RSS."""
    for step in range(gone):
        out = columns[step]
        for i in range(step + 1, count):
            row = columns[i]
            factor = source[row, out] / source[out, out]
            for j in range(step + 1, i + 1):
                column = columns[j]
                target[row, column] = target[column, row] = source[row, column] - factor * source[out, column]
        source = target
    return target[columns[count - 1], columns[count - 1]]


@subroutine
def _rank(
    swept: Floats, scratch: Floats, columns: Index, edges: Index, order: Index, without: Floats, free: int
) -> int:
    """Sorts the free terms, dearest first, beside the RSS without each. Gives their slopes beyond one each."""
    outcome, extra = len(swept) - 1, 0
    for at in range(free):
        term = order[at]
        first, width = edges[term], edges[term + 1] - edges[term]
        if width == 1:
            rss = swept[outcome, outcome] - swept[outcome, first] ** 2 / swept[first, first]
        else:
            columns[_append(columns, int(np.intp(0)), first, first + width)] = outcome
            rss, extra = _unsweep(swept, scratch, columns, width, width + 1), extra + width - 1
        while at and without[at - 1] < rss:
            order[at], without[at] = order[at - 1], without[at - 1]
            at -= 1
        order[at], without[at] = term, rss
    return extra
