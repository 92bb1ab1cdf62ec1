"""The parameters of the adaptive rows, and checks for peers whose definitions differ a little from clkit's."""

from analysis_peer import Array, Row

# As in internal/app/bench/analysis_cases.go, in levels of 8 bits.
LOW, HIGH = 0.1 * 255, 0.2 * 255
SIGMA, RADIUS, RANGE = 2.0, 4, 0.1 * 255


def mean_within(row: Row, got: Array, levels: float) -> str | None:
    error = float(abs(got.astype("int16") - row.load("output")).mean())
    return f"it is {error:.2f} levels from clkit's on average" if error > levels else None


def finds_edges(row: Row, got: Array, share: float) -> str | None:
    """Checks that so many of clkit's edge pixels are on or beside the peer's, and that the peer has at most three times as many."""
    want, near = row.load("output") != 0, got != 0
    if (theirs := int(near.sum())) > 3 * (ours := int(want.sum())):
        return f"it has {theirs} edge pixels, and clkit {ours}"
    for axis in (0, 1):
        near = near | row.xp.roll(near, 1, axis) | row.xp.roll(near, -1, axis)
    found = int((want & near).sum())
    return f"it finds {found} of clkit's {ours} edge pixels" if found < share * ours else None
