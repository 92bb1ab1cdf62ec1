"""Which peers each of clkit's cases is compared with, and the ratio it should reach."""

from fnmatch import fnmatchcase
from math import inf

PEERS = ("npp", "torch", "cupy", "opencv-cl", "opencv", "cub", "cublas", "clblast", "numpy", "openblas", "imaging",
         "scipy", "skimage", "torch.compile", "cufft")

# The other libraries, those of files.py included, as the chart names them.
PEER_TITLES = {"npp": "NPP", "torch": "PyTorch", "cupy": "CuPy", "opencv-cl": "OpenCV OpenCL", "opencv": "OpenCV",
               "cub": "CUB", "cublas": "cuBLAS", "clblast": "CLBlast", "numpy": "NumPy", "openblas": "OpenBLAS",
               "imaging": "imaging", "libvips": "libvips", "scipy": "SciPy", "skimage": "scikit-image",
               "torch.compile": "torch.compile", "cufft": "cuFFT"}

# The images' size, by whether the device is a GPU.
SIZE = {True: (8192, 8192), False: (4896, 3264)}

# The side of the matrices, from which clkit bench derives the size of every array and map.
DIM = {True: 16384, False: 4096}

# The baseline that clkit bench times itself: a copy, the transfers alone, --no-fuse, slices.Sort or one core.
OWN = "baseline"

COMPILE_SECONDS = 3
TERRAIN_MEMORY = 1.1  # on the device, as a multiple of the map
EROSION_MEMORY = 10  # likewise: 40 bytes a point
EROSION_SECONDS = 2

# A pattern of names, then pairs of (the least speed as a multiple of the fastest of
# these peers, the peers). None reports a ratio with no target. The first match counts.
# A row with no pairs is only timed, and one with None or with no match is left out.
GPU = [
    ("chain/rgba8/noise", [(7, ["npp", "torch", "opencv-cl", "cupy"])]),
    ("chain/7x7/rgba8", [(6, ["npp"])]),
    ("chain/rgba8/alpha", [(None, ["npp", "torch", "opencv-cl"])]),
    ("chains/*", [(3, ["npp", "torch"])]),
    ("gauss/rgba8/noise", [(2.5, ["npp"]), (None, ["opencv-cl"])]),
    ("gauss/rgba8/alpha", [(None, ["npp"])]),
    ("median/*/rgb8/*", None),
    ("median/3/*", [(2.5, ["npp"]), (2, ["opencv-cl"])]),
    ("median/5/*8/*", [(4, ["npp"]), (2, ["opencv-cl"])]),
    ("median/5/*", [(4, ["npp"]), (3, ["cupy"])]),
    ("median/7/*", [(10, ["npp"])]),
    ("median/15/grey8/*", [(25, ["npp"])]),
    ("median/15/*", [(25, ["npp"]), (3, ["cupy"])]),
    ("median/*", []),
    ("frames/pinned", [(0.7, [OWN])]),
    ("frames/go", [(0.45, [OWN])]),
    ("transpose/even", [(1.05, ["cublas", "clblast"]), (0.95, [OWN])]),
    ("transpose/odd", [(1.05, ["cublas", "clblast"]), (0.85, [OWN])]),
    ("add/*", [(0.95, [OWN])]),
    ("reverse/*", [(0.95, [OWN])]),
    ("sum/*", [(0.95, ["cub", "torch"])]),
    ("dot/*", [(0.95, ["cub", "torch"])]),
    ("scan/*", [(0.9, ["cub"])]),
    ("histogram/*", [(1, ["cub"])]),
    ("sort/*", [(0.75, ["cub"])]),
    ("heat/*", [(6, ["torch"])]),
    ("matmul/float32", [(0.9, ["cublas"]), (1.2, ["clblast"])]),
    ("matmul/half", [(0.45, ["cublas"])]),
    ("matmul/*", [(None, ["cublas"])]),
    ("terrain/small", [(100, [OWN])]),
    ("terrain/download", [(20, [OWN])]),
    ("terrain/large", [(1 / 2.5, [OWN])]),
    ("terrain/erode/time", [(100, [OWN])]),
    ("terrain/erode/growth", [(1 / 6, [OWN])]),
    ("fusion/*", [(1 / 1.05, [OWN])]),
    ("compile/*", []),
]
CPU = [
    ("chain/rgb8/noise", [(4, ["opencv"])]),
    ("chain/rgba8/alpha", []),
    ("chains/*", []),
    ("host/*", [(3, ["imaging"])]),
    ("median/7/*", None),
    ("median/25/*", []),
    ("median/51/*", []),
    ("median/*/grey8/*", [(0.7, ["opencv"])]),
    ("median/*/rgb8/*", [(0.7, ["opencv"])]),
    ("median/15/*/noise", []),
    ("transpose/*", [(2, ["numpy"]), (None, [OWN])]),
    ("add/*", [(0.8, [OWN])]),
    ("reverse/*", [(0.8, [OWN])]),
    ("sum/*", [(1, ["numpy"])]),
    ("dot/*", [(1, ["numpy"])]),
    ("scan/*", [(1, ["numpy"])]),
    ("histogram/*", [(1, ["numpy"])]),
    ("sort/*", [(3, [OWN])]),
    ("heat/*", [(10, ["numpy"])]),
    ("matmul/float32", [(0.8, ["openblas"])]),
    ("matmul/half", []),
    ("matmul/*", [(None, ["openblas"])]),
    ("terrain/large", [(3, [OWN])]),
    ("terrain/erode/time", [(3, [OWN])]),
    ("terrain/erode/growth", [(1 / 6, [OWN])]),
    ("fusion/*", [(1 / 1.05, [OWN])]),
    ("compile/*", []),
]

# No peer weights colour by alpha, so their times on the opaque image stand for these rows too.
# The default Gaussian is held to their smaller one of 5 × 5.
PEERS_FROM = {"chain/7x7/rgba8": "chain/rgba8/noise",
              "chain/rgba8/alpha": "chain/rgba8/noise", "gauss/rgba8/alpha": "gauss/rgba8/noise"}


def plan(case, on_gpu, allowed_peers):
    """Returns the row for one of clkit's cases, or None if it is not compared on this kind of device."""
    goals = next((goals for pattern, goals in (GPU if on_gpu else CPU) if fnmatchcase(case["name"], pattern)), None)
    if goals is None:
        return None
    own_peers = [] if case["name"] in PEERS_FROM else [peer for _, peers in goals for peer in peers]
    return {
        **case,
        "peers": {peer: {} for peer in own_peers if peer in allowed_peers},
        "ratios": [{"target": target, "peers": peers} for target, peers in goals],
    }


def best_form(answer):
    """Returns a peer's fastest form among those that passed their check, or None."""
    forms = [form for form in answer.get("forms", []) if "seconds" in form and "error" not in form]
    return min(forms, key=lambda form: form["seconds"], default=None)


def judge(row, rows):
    """Fills in the row's ratios. A target is not called met while one of its peers is missing."""
    ours = row["clkit"]
    if "error" in ours:
        return
    if row["kind"] == "compile":
        row["limit_seconds"], row["met"] = COMPILE_SECONDS, ours["seconds"] < COMPILE_SECONDS
    if "memory_ratio" in ours:
        limit = EROSION_MEMORY if row["name"].startswith("terrain/erode") else TERRAIN_MEMORY
        row["limit_memory"], row["met"] = limit, ours["memory_ratio"] <= limit
    if row["name"] == "terrain/erode/time":
        row["limit_seconds"], row["met"] = EROSION_SECONDS, row.get("met", True) and ours["seconds"] < EROSION_SECONDS
    source = PEERS_FROM.get(row["name"], row["name"])
    answers = next((other["peers"] for other in rows if other["name"] == source), {})
    for ratio in row["ratios"]:
        times = {}
        for peer in ratio["peers"]:
            if peer == OWN:
                times[ours["baseline"]] = ours["baseline_seconds"]
            elif form := best_form(answers.get(peer, {})):
                times[peer] = form["seconds"]
                if any(other.get("seconds", inf) < form["seconds"] for other in answers[peer]["forms"]):
                    ratio.setdefault("missing", []).append(f"a faster form of {peer} that failed its check")
            else:
                ratio.setdefault("missing", []).append(peer)
        if not times:
            continue
        fastest = min(times, key=times.get)
        ratio.update(against=fastest, seconds=times[fastest], ratio=times[fastest] / ours["seconds"])
        if fastest in answers:
            ratio["device"] = answers[fastest]["device"]
        if ratio["target"] and (ratio["ratio"] < ratio["target"] or "missing" not in ratio):
            ratio["met"] = ratio["ratio"] >= ratio["target"]
