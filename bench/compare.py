#!/usr/bin/env python3
"""Times clkit and its peers on the same data, and prints the ratios beside the targets.

README.md in this folder describes the method.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import adaptive
import analysis
import data
import everyday
import geometry
import jpeg
import nd
import reference
import report
import stages
import summary
import targets
import thumbnails
import video
from problems import Problem
from worker import Worker

ROOT = Path(__file__).resolve().parent.parent
BEGUN = time.monotonic()


def say(message):
    print(f"[{time.monotonic() - BEGUN:5.1f} s] {message}", flush=True)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--clkit", metavar="BINARY", help="the command to time (default: build it with go)")
    parser.add_argument("--device", default=os.environ.get("CLKIT_DEVICE", ""), help="as for clkit")
    parser.add_argument("--photo", metavar="FILE", type=Path, default=ROOT / "testdata" / "sample.png",
                        help="the picture to tile (default: the sample)")
    parser.add_argument("--only", metavar="ROWS", default="*",
                        help="names as for clkit bench, separated by commas: chain,median/5,arrays")
    parser.add_argument("--peers", metavar="NAMES", default=",".join(targets.PEERS),
                        help="the peers to run, or none (default: %(default)s)")
    parser.add_argument("--size", metavar="WxH", help="of the images (default: the size that the targets are for)")
    parser.add_argument("--dim", metavar="N", type=int, help="as for clkit bench: sizes the arrays and maps (default: the same)")
    parser.add_argument("--clblast", metavar="PATH", type=Path, help="CLBlast's library (default: the installed one)")
    parser.add_argument("--imaging", metavar="BINARY", help="bench/imaging (default: build it, if there is go)")
    parser.add_argument("--files", metavar="RUNS", type=int, nargs="?", const=5,
                        help="also time whole processes on --photo, with files.py (default: 5 runs each)")
    parser.add_argument("--json", metavar="FILE", type=Path, default=ROOT / "build" / "bench.json",
                        help="where the figures go (default: build/bench.json)")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=120,
                        help="for one peer on one row, and twice that for one group of clkit's (default: 120)")
    arguments = parser.parse_args()
    arguments.peers = [] if arguments.peers == "none" else arguments.peers.split(",")
    for peer in set(arguments.peers) - set(targets.PEERS):
        parser.error(f"unknown peer {peer}: the peers are {', '.join(targets.PEERS)}")
    if not arguments.photo.is_file():
        parser.error(f"--photo: there is no file {arguments.photo}")
    if arguments.clblast and not arguments.clblast.is_file():
        parser.error(f"--clblast: there is no file {arguments.clblast}")
    if arguments.dim is not None and arguments.dim < 1:
        parser.error("--dim takes a whole number from 1")
    if arguments.files is not None and arguments.files < 1:
        parser.error("--files takes a number of runs from 1")
    if arguments.size and not data.parse_size(arguments.size):
        parser.error("--size takes WxH, with at least 64 a side")
    return arguments


class Clkit:
    """The command, on one device."""

    def __init__(self, arguments):
        self.command = [arguments.clkit, "--json", "--device", arguments.device]
        self.timeout = 2 * arguments.timeout

    def ask(self, *words, stderr=None):
        """Returns the command's JSON, which a run with some failed cases prints too."""
        done = subprocess.run([*self.command, *words], stdout=subprocess.PIPE, stderr=stderr, timeout=self.timeout)
        if not done.stdout:
            raise RuntimeError(f"clkit {words[0]} ended with status {done.returncode}")
        return json.loads(done.stdout)

    def bench(self, rows, *flags, stderr=None):
        """Returns each row's result by name."""
        names = [row["name"] for row in rows]
        try:
            return {result["name"]: result for result in self.ask("bench", "--for-peers", *names, *flags, stderr=stderr)["results"]}
        except subprocess.TimeoutExpired:
            return {name: {"error": f"no answer in {self.timeout:.0f} s"} for name in names}
        except (RuntimeError, ValueError) as error:
            return {name: {"error": str(error)} for name in names}


def grouped(rows):
    """Returns the rows by the first part of their names."""
    groups = {}
    for row in rows:
        groups.setdefault(row["name"].split("/")[0], []).append(row)
    return groups


def check_output(chain, source, output):
    if one := everyday.CHAINS.get(chain):
        return one.check(source, output, borders=True)
    return reference.check_clkit(chain, source, output)


def time_clkit(clkit, rows, folder, size, dim):
    """Runs a process a group of rows, so that a fault on the device costs that group alone."""
    flags = ["--size", "%dx%d" % size, "--dim", str(dim), "--data", str(folder), "--results", str(folder / "results")]
    for name, group in grouped(rows).items():
        say(f"clkit: {len(group)} {name} rows")
        results = clkit.bench(group, *flags)
        for row in group:
            row["clkit"] = result = results[row["name"]]
            if row["kind"] == "array" and "error" not in result:
                if result.get("fingerprint", 0) != Problem(row["workload"]).fingerprint():
                    result["error"] = "its data is not what problems.py makes for the peers"
            if "file" in result:
                path = Path(result.pop("file"))
                source = data.load(folder, row["input"], size)
                fault = check_output(row["chain"], source, data.load_output(path, source))
                if fault:
                    result["error"] = f"differs from the NumPy reference: {fault}"
                path.unlink()


class Peers:
    """The peers' processes: one each, but for torch, which compiles each everyday chain in one of its own to save time."""

    def __init__(self, arguments, rows, folder, device, size):
        clblast = str(arguments.clblast.resolve()) if arguments.clblast else "libclblast.so.1"
        options = {"cub": {"folder": str(folder)}, "clblast": {"path": clblast, "device": device["name"]},
                   "imaging": {"binary": arguments.imaging, "folder": str(folder)}}
        shares = {}
        for row in rows:
            for peer in row["peers"]:
                alone = peer == "torch" and row.get("chain") in everyday.CHAINS
                shares.setdefault((peer, row["name"] if alone else ""), []).append(row)
        self.shares = [(peer, Worker(peer, folder, size, arguments.timeout, options.get(peer, {})), own_rows)
                       for (peer, _), own_rows in shares.items()]

    def prepare(self):
        def prepare(peer, worker, rows):
            for row in rows:
                row["peers"][peer] = worker.ask("prepare", row)
            failures = [answer["error"] for row in rows if "error" in (answer := row["peers"][peer])]
            say(f"{peer} failed on {len(failures)} rows: {failures[0]}" if failures else
                f"{peer} has compiled and been checked, up to {rows[-1]['name']}")

        with ThreadPoolExecutor(len(self.shares) + 1) as pool:
            list(pool.map(lambda share: prepare(*share), self.shares))

    def time(self):
        for peer, worker, rows in self.shares:
            say(f"timing {peer}")
            for row in rows:
                if "error" not in row["peers"][peer]:
                    row["peers"][peer] = worker.ask("time", row)
                print(report.peer_line(row["name"], peer, row["peers"][peer]), flush=True)
            worker.stop()

    def stop(self):
        for _, worker, _ in self.shares:
            worker.stop()


def rehearse(clkit, rows, dim, pool):
    """Fills clkit's cache while the peers are slow to start."""
    flags = ["--size", "64", "--dim", str(min(dim, 2048))]
    groups = grouped(row for row in rows if row["kind"] != "compile").values()
    return [pool.submit(clkit.bench, group, *flags, stderr=subprocess.DEVNULL) for group in groups]


def find_ceiling(clkit, rows, dim):
    """Returns a copy's bandwidth, and times a row that has one if none of these did."""
    bandwidth = summary.copy_bandwidth(row["clkit"] for row in rows)
    if bandwidth is None and any(map(summary.bound_by_memory, rows)):
        bandwidth = summary.copy_bandwidth(clkit.bench([{"name": "reverse/16"}], "--dim", str(dim), "--quiet").values())
    return bandwidth


def run(arguments, folder):
    clkit = Clkit(arguments)
    device = next((d for d in clkit.ask("devices")["devices"] if d["default"]), None)
    if device is None:
        raise RuntimeError("there is no such device")
    on_gpu = device["kind"] not in ("cpu", "host")
    size = data.parse_size(arguments.size) if arguments.size else targets.SIZE[on_gpu]
    dim = arguments.dim or targets.DIM[on_gpu]
    filmed, names = video.plan(arguments.only.split(","), on_gpu), video.others(arguments.only.split(","))
    coded, names = jpeg.plan(names, on_gpu, arguments.peers), jpeg.others(names)
    cases = clkit.ask("bench", "--for-peers", "--list", "--dim", str(dim), *names)["cases"] if names else []
    rows = [row for case in cases if (row := targets.plan(case, on_gpu, arguments.peers))]
    analysed = [analysis.plan(case, on_gpu, arguments.peers) for case in cases if case["name"].startswith("analysis/")]
    adapted = [adaptive.plan(case, on_gpu, arguments.peers) for case in cases if case["name"].startswith("adaptive/")]
    on_nd = [row for case in cases if case["kind"] in ("nd", "call") and (row := nd.plan(case, on_gpu, arguments.peers))]
    moved = [geometry.plan(case, on_gpu, arguments.peers) for case in cases if case["kind"] == "geometry"]
    staged = [stages.plan(case, on_gpu, arguments.peers) for case in cases if case["kind"] == "stages"]
    if not rows and not staged and not analysed and not moved and not adapted and not on_nd and not filmed and not coded:
        raise RuntimeError(f"none of {arguments.only} is compared on this kind of device")
    say(f"{len(rows + staged + analysed + moved + adapted + on_nd + filmed + coded)} rows on {device['name']}, images of {size[0]}x{size[1]}, matrices of {dim}x{dim}")

    peers = Peers(arguments, rows, folder, device, size)
    try:
        # Nothing is timed yet, so every side may compile at once.
        with ThreadPoolExecutor(4) as pool:
            rehearsals = rehearse(clkit, rows, dim, pool) if on_gpu else []
            data.make(folder, {row["input"] for row in rows if row["kind"] in ("chain", "fusion")}, size, arguments.photo)
            say("the data is made")
            peers.prepare()
            for rehearsal in rehearsals:
                rehearsal.result()
        time_clkit(clkit, rows, folder, size, dim)
        bandwidth = find_ceiling(clkit, rows, dim)
        peers.time()
    finally:
        peers.stop()
    analysis.Comparison(clkit.bench, folder, size, arguments.timeout).run(analysed, on_gpu)
    data.make(folder, {row["input"] for row in adapted}, size, arguments.photo)
    analysis.Comparison(clkit.bench, folder, size, arguments.timeout, "--data", str(folder)).run(adapted, on_gpu)
    nd.compare(clkit.bench, on_nd, folder, dim, arguments.timeout)
    video.compare(filmed, arguments.clkit, arguments.device, on_gpu, arguments.photo, arguments.timeout)
    geometry.compare(clkit.bench, moved, folder, size, arguments.photo, arguments.timeout)
    photo_size = size if arguments.size else None
    jpeg.Comparison(arguments.clkit, arguments.device, on_gpu, arguments.photo, photo_size, folder, arguments.timeout).run(coded, clkit.bench)
    geometry.compare(clkit.bench, staged, folder, size, arguments.photo, arguments.timeout)
    rows += staged + analysed + moved + adapted + on_nd + filmed + coded

    for row in rows:
        targets.judge(row, rows)
        summary.add_rates(row, bandwidth)
    return {"device": device, "versions": summary.versions(device, rows), "size": size, "dim": dim,
            "photo": arguments.photo.name, "at_target_size": not arguments.size and not arguments.dim,
            "copy_bytes_per_second": bandwidth, "ratios": summary.ratios(rows), "rows": rows}


def add_files(arguments, figures, folder):
    """Runs files.py, and adds what it found to the figures."""
    path = folder / "files.json"
    subprocess.run([sys.executable, ROOT / "bench" / "files.py", arguments.photo, "--clkit", arguments.clkit, "--json", path,
                    "--device", arguments.device, "--runs", str(arguments.files),
                    *(["--imaging", arguments.imaging] if arguments.imaging else [])], check=True)
    found = json.loads(path.read_text())
    figures["ratios"] += found["ratios"]
    figures["versions"] = found["versions"] | figures["versions"]
    figures["files"] = {"rows": found["rows"], "limits": found["limits"]}


def locate(binary, package, folder):
    """Returns the binary that the user named, by a path that holds in any folder, or builds the package."""
    if binary:
        return os.path.abspath(shutil.which(binary) or binary)
    binary = str(folder / Path(package).name)
    subprocess.run(["go", "build", "-o", binary, package], cwd=ROOT, check=True)
    return binary


def save(figures, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(figures, indent=1) + "\n")
    say(f"the figures are in {path}")


def main():
    arguments = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="clkit-bench-") as name:
            folder = Path(name)
            arguments.clkit = locate(arguments.clkit, "./cmd/clkit", folder)
            if arguments.imaging or shutil.which("go"):
                arguments.imaging = locate(arguments.imaging, "./bench/imaging", folder)
            figures = run(arguments, folder)
            print(report.table(figures), flush=True)
            save(figures, arguments.json)  # now, so that a failure below loses nothing
            if {"*", "geometry"} & set(arguments.only.split(",")):
                thumbnails.add(figures, arguments.clkit, arguments.device, arguments.photo, folder)
                save(figures, arguments.json)
            if arguments.files:
                add_files(arguments, figures, folder)
                save(figures, arguments.json)
    except (OSError, RuntimeError, subprocess.SubprocessError) as error:
        sys.exit(f"compare.py: {error}")
    if any("error" in row["clkit"] for row in figures["rows"]):
        sys.exit(1)


if __name__ == "__main__":
    main()
