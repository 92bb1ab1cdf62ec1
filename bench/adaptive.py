"""The targets of the rows of "clkit bench adaptive", which run as those of analysis.py do."""

from analysis import Row

# For the operation in a row's name: so many times as fast as a peer.
GPU = {"canny": (2, "npp"), "bilateral": (3, "npp")}
CPU = {"canny": (1, "opencv"), "bilateral": (1, "opencv"), "clahe": (1, "opencv")}


def plan(case: Row, on_gpu: bool, allowed_peers: list[str]) -> Row:
    goal = (GPU if on_gpu else CPU).get(case["name"].split("/")[1])
    goals = [goal] if goal else []
    return {**case, "peers": {peer: {} for _, peer in goals if peer in allowed_peers},
            "ratios": [{"target": target, "peers": [peer]} for target, peer in goals]}
