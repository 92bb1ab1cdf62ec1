"""The targets of the rows of "clkit bench stages", for compare.py. geometry.py runs them."""

import targets
from analysis import Goals, Row

SHARE_OF_COPY = 0.4
RIVALS: dict[str, Goals] = {"stages/gauss/10": [(4, ["npp"])], "stages/gauss/100": [(20, ["cupy"])]}


def plan(case: Row, on_gpu: bool, allowed_peers: list[str]) -> Row:
    bound_by_memory = on_gpu and not case["name"].startswith("stages/gauss/")
    goals: Goals = [*(RIVALS.get(case["name"], []) if on_gpu else []), (SHARE_OF_COPY if bound_by_memory else None, [targets.OWN])]
    return {**case, "peers": {peer: {} for _, peers in goals for peer in peers if peer in allowed_peers},
            "ratios": [{"target": target, "peers": peers} for target, peers in goals]}
