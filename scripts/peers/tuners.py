"""Tunes examples/product.toml with gpugauge and with Kernel Tuner's genetic search, in equal time.

Each starts with empty compiler caches, and checks its results. Afterwards the two winners are
measured in turns by one method, so that neither tuner's own luckiest figure counts.
"""

import argparse
import importlib
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SPEC = Path(__file__).resolve().parents[2] / "examples" / "product.toml"
CACHES = ["POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME"]
TURNS = 3


@dataclass
class Outcome:
    winner: dict[str, int]
    cases: int
    seconds: float


def values_of(axis: str | list[int]) -> list[int]:
    """`"2..8"` gives 2, 4 and 8."""
    if isinstance(axis, list):
        return axis
    low, high = map(int, axis.split(".."))
    return [low << step for step in range((high // low).bit_length())]


def platform_with(name: str, index: int) -> int:
    """PyOpenCL brings its own loader, which may list other platforms, or in another order."""
    platforms = importlib.import_module("pyopencl").get_platforms()
    for number, platform in enumerate(platforms):
        devices = platform.get_devices()[index : index + 1]
        if [device.name.split() for device in devices] == [name.split()]:
            return number
    sys.exit(f"PyOpenCL does not find {name} among {platforms}")


def tune_with_peer(request: dict[str, Any]) -> Outcome:
    """Its imports, its data and its reference are not counted against its time."""
    numpy = importlib.import_module("numpy")
    peer = importlib.import_module("kernel_tuner")
    spec, n = tomllib.loads(SPEC.read_text()), request["n"]
    axes = {name: values_of(axis) for name, axis in spec["axes"].items() if name != "n"}
    random.seed(request["seed"])
    numpy.random.seed(request["seed"])
    a, b = numpy.random.uniform(-1, 1, (2, n, n)).astype(numpy.float32)
    answer = a @ b
    platform = platform_with(request["name"], request["index"])
    began = time.perf_counter()
    results, _ = peer.tune_kernel(
        spec["kernel"],
        (SPEC.parent / spec["source"]).read_text(),
        (n, n),
        [numpy.zeros_like(a), a, b, numpy.int32(n)],
        axes,
        lang="OpenCL",
        platform=platform,
        device=request["index"],
        block_size_names=["GROUP_X", "GROUP_Y"],
        grid_div_x=["GROUP_X", "COLUMNS"],
        grid_div_y=["GROUP_Y", "ROWS"],
        restrictions=[re.sub(r"\bn\b", str(n), text) for text in spec["restrictions"]],
        answer=[answer, None, None, None],
        atol=1e-6 * n,
        strategy="genetic_algorithm",
        strategy_options={"time_limit": request["seconds"], "max_fevals": 10**6},
        quiet=True,
    )
    seconds = time.perf_counter() - began
    timed = [result for result in results if isinstance(result.get("time"), float)]
    best = min(timed, key=lambda result: result["time"])
    cases = {tuple(result[name] for name in axes) for result in results}
    return Outcome({name: int(best[name]) for name in axes}, len(cases), seconds)


def output_with_empty_caches(command: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | dict.fromkeys(CACHES, folder)
        return subprocess.check_output(command, env=environment, text=True)


def gigaflops(gpugauge: list[str], case: dict[str, int]) -> float:
    settings = [f"--set={name}={value}" for name, value in case.items() if name != "n"]
    record = json.loads(subprocess.check_output([*gpugauge, *settings]))
    return float(record["results"][0]["value"])


def compare(gpugauge: list[str], n: int, seconds: float, seed: int) -> list[float]:
    """Prints a row of the table, and gives the figures of the two winners."""
    began = time.perf_counter()
    search = [*gpugauge, f"--max-time={seconds}", f"--seed={seed}"]
    record = json.loads(output_with_empty_caches(search))
    took, results = time.perf_counter() - began, record["results"]
    ours = Outcome(results[record["rankings"][0]["best"]]["params"], len(results), took)

    device = record["devices"][results[0]["device"]]
    request = {"n": n, "seed": seed, "seconds": max(took, seconds)}
    request |= {"name": device["name"], "index": device["index_in_platform"]}
    printed = output_with_empty_caches(
        [sys.executable, __file__, "--peer", json.dumps(request)]
    )
    theirs = Outcome(**json.loads(printed.splitlines()[-1]))

    both = [ours, theirs]
    turns = [[gigaflops(gpugauge, one.winner) for one in both] for _ in range(TURNS)]
    figures = [statistics.median(column) for column in zip(*turns, strict=True)]
    cells = [
        f"{figure:,.1f} | {one.cases} in {one.seconds:.0f} s"
        for figure, one in zip(figures, both, strict=True)
    ]
    print(
        f"| {seed} | {' | '.join(cells)} | {figures[0] / figures[1]:.2f} |", flush=True
    )
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpugauge", default="gpugauge", help="the program to run")
    parser.add_argument("--device", help="one device, as for `gpugauge run`")
    parser.add_argument(
        "--n", type=int, default=4096, help="the side; 512 suits a processor"
    )
    parser.add_argument("--seconds", type=float, default=60, help="for each search")
    parser.add_argument(
        "--seeds", type=int, default=5, help="how many pairs of searches"
    )
    parser.add_argument("--peer", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        print(json.dumps(vars(tune_with_peer(arguments.peer))))
        return

    gpugauge = [arguments.gpugauge, "kernel", str(SPEC), f"--set=n={arguments.n}"]
    gpugauge += ["--no-roofline", "--format=json"]
    gpugauge += ["--device", arguments.device] if arguments.device else []
    print(
        "| Seed | gpugauge, GFLOP/s | Cases | Kernel Tuner, GFLOP/s | Cases | Ratio |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    seeds = range(1, arguments.seeds + 1)
    pairs = [compare(gpugauge, arguments.n, arguments.seconds, seed) for seed in seeds]
    ours, theirs = (statistics.median(column) for column in zip(*pairs, strict=True))
    print(f"| Median | {ours:,.1f} | | {theirs:,.1f} | | {ours / theirs:.2f} |")


main()
