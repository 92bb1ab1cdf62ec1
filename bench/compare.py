#!/usr/bin/env python3
"""Times clkit and its peers on the same data, and prints the ratios beside the targets.

README.md in this folder describes the method.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import data
import reference
import report
import targets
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
    parser.add_argument("--json", metavar="FILE", type=Path, default=ROOT / "build" / "bench.json",
                        help="where the figures go (default: build/bench.json)")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=90,
                        help="for one peer on one row, and twice that for one group of clkit's (default: 90)")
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
            return {result["name"]: result for result in self.ask("bench", *names, *flags, stderr=stderr)["results"]}
        except subprocess.TimeoutExpired:
            return {name: {"error": f"no answer in {self.timeout:.0f} s"} for name in names}
        except (RuntimeError, ValueError) as error:
            return {name: {"error": str(error)} for name in names}


def grouped(rows):
    """Returns the rows by kind, and the arrays by operation."""
    groups = {}
    for row in rows:
        groups.setdefault(row["workload"]["op"] if row["kind"] == "array" else row["kind"], []).append(row)
    return groups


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
                fault = reference.check_clkit(row["chain"], source, data.load_output(path, source))
                if fault:
                    result["error"] = f"differs from the NumPy reference: {fault}"
                path.unlink()


def run(arguments, folder):
    clkit = Clkit(arguments)
    device = next((d for d in clkit.ask("devices")["devices"] if d["default"]), None)
    if device is None:
        raise RuntimeError("there is no such device")
    on_gpu = device["kind"] not in ("cpu", "host")
    size = data.parse_size(arguments.size) if arguments.size else targets.SIZE[on_gpu]
    dim = arguments.dim or targets.DIM[on_gpu]
    cases = clkit.ask("bench", "--list", "--dim", str(dim), *arguments.only.split(","))["cases"]
    rows = [row for case in cases if (row := targets.plan(case, on_gpu, arguments.peers))]
    if not rows:
        raise RuntimeError(f"none of {arguments.only} is compared on this kind of device")
    say(f"{len(rows)} rows on {device['name']}, images of {size[0]}x{size[1]}, matrices of {dim}x{dim}")

    peers = dict.fromkeys(peer for row in rows for peer in row["peers"])
    clblast = str(arguments.clblast.resolve()) if arguments.clblast else "libclblast.so.1"
    options = {"cub": {"folder": str(folder)}, "clblast": {"path": clblast, "device": device["name"]}}
    workers = {peer: Worker(peer, folder, size, arguments.timeout, options.get(peer, {})) for peer in peers}

    def prepare(peer):
        for row in rows:
            if peer in row["peers"]:
                row["peers"][peer] = workers[peer].ask("prepare", row)
        failures = [answer["error"] for row in rows if "error" in (answer := row["peers"].get(peer, {}))]
        say(f"{peer} failed on {len(failures)} rows: {failures[0]}" if failures else f"{peer} has compiled and been checked")

    try:
        # Nothing is timed yet, so every side may compile at once.
        with ThreadPoolExecutor(len(workers) + 1) as pool, ThreadPoolExecutor(4) as rehearsals:
            filters = [row for row in rows if row["kind"] in ("chain", "fusion")]
            jobs = []
            if on_gpu:  # fills clkit's cache while the peers are slow to start
                for group in grouped(row for row in rows if row["kind"] != "compile").values():
                    jobs.append(rehearsals.submit(clkit.bench, group, "--size", "64", "--dim", str(min(dim, 2048)), stderr=subprocess.DEVNULL))
            data.make(folder, {row["input"] for row in filters}, size, arguments.photo)
            say("the data is made")
            for job in jobs + [pool.submit(prepare, peer) for peer in workers]:
                job.result()

        time_clkit(clkit, rows, folder, size, dim)
        for peer, worker in workers.items():
            say(f"timing {peer}")
            for row in rows:
                if peer in row["peers"]:
                    if "error" not in row["peers"][peer]:
                        row["peers"][peer] = worker.ask("time", row)
                    print(report.peer_line(row["name"], peer, row["peers"][peer]), flush=True)
            worker.stop()
    finally:
        for worker in workers.values():
            worker.stop()

    for row in rows:
        targets.judge(row, rows)
    return {"device": device, "size": size, "dim": dim, "photo": arguments.photo.name, "rows": rows,
            "at_target_size": not arguments.size and not arguments.dim}


def main():
    arguments = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="clkit-bench-") as folder:
            if not arguments.clkit:
                arguments.clkit = str(Path(folder) / "clkit")
                subprocess.run(["go", "build", "-o", arguments.clkit, "./cmd/clkit"], cwd=ROOT, check=True)
            figures = run(arguments, Path(folder))
    except (OSError, RuntimeError, subprocess.SubprocessError) as error:
        sys.exit(f"compare.py: {error}")
    print(report.table(figures), flush=True)
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    arguments.json.write_text(json.dumps(figures, indent=1) + "\n")
    say(f"the figures are in {arguments.json}")
    if any("error" in row["clkit"] for row in figures["rows"]):
        sys.exit(1)


if __name__ == "__main__":
    main()
