"""gpugauge's matrix products beside cuBLASLt's, which `kernel=vendor` runs on the same data and times alike.

Where PyTorch is installed, its products are a second peer.
"""

import json
import math
import random
import statistics
import subprocess
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import pytorch_products

Sides = tuple[int, int, int]
LARGE = (8192, 8192, 8192)
# The ratio to reach in each type, on an H100.
TYPE_TARGETS: dict[Sides, dict[str, float | None]] = {
    LARGE: {
        "bf16": 1.04,
        "fp8": 1.02,
        "int8": 1.02,
        "tf32": 1.02,
        "fp32": 1.02,
        "fp64": 1.00,
    },
    (2048, 2048, 2048): {"fp32": 1.00, "bf16": None},
    (4096, 4096, 4096): {"bf16": None},
    (1024, 1024, 1024): {"bf16": None},
    (5000, 5000, 5000): {"bf16": None},
    # A large language model's layer, in training and in decoding.
    (8192, 14336, 4096): {"bf16": None},
    (64, 14336, 4096): {"bf16": None},
}
MEAN_TARGET = 1.00
ANY_SHAPE_TARGET = 0.90


PEERS = ("cuBLASLt", "PyTorch")


class Row(NamedTuple):
    kind: str
    sides: Sides
    ours: float
    # By the names in PEERS.
    theirs: dict[str, float]
    variant: str
    target: float | None

    @property
    def ratios(self) -> dict[str, float]:
        return {peer: self.ours / rate for peer, rate in self.theirs.items()}

    def __str__(self) -> str:
        sides = " × ".join(map(str, self.sides))
        rates = [f"{self.theirs[p]:,.0f}" if p in self.theirs else "" for p in PEERS]
        cells = [self.kind, sides, f"{self.ours:,.0f}", *rates]
        return line(*cells, *verdict(self.ratios, self.target), self.variant)


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def verdict(ratios: dict[str, float], target: float | None) -> list[str]:
    """The columns of the ratios and their target."""
    cells = [f"{ratios[peer]:.3f}" if peer in ratios else "" for peer in PEERS]
    if target is None:
        return [*cells, ""]
    ahead = " and ".join(peer for peer, ratio in ratios.items() if ratio < target)
    return [*cells, f"{target:.2f}" + (f", missed against {ahead}" if ahead else "")]


def measure(
    command: list[str],
    sides: Sides,
    targets: dict[str, float | None],
    with_pytorch: bool,
) -> Iterator[Row]:
    """cuBLASLt goes first in each type, and so never has the warmer card."""
    settings = [f"type={','.join(targets)}", "kernel=vendor,tuned"]
    settings += [f"{axis}={side}" for axis, side in zip("mnk", sides)]
    command = command + [word for setting in settings for word in ("--set", setting)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        sys.exit(f"{' '.join(command)} ended with status {done.returncode}")
    passed: dict[tuple[str, str], Any] = {}
    record = json.loads(done.stdout)
    for result in record["results"]:
        case = (result["params"]["type"], result["params"]["kernel"])
        if result["status"] == "passed":
            passed[case] = result
        elif result["status"] == "skipped":
            print(
                f"{' '.join(case)} at {sides} is left out: {result['reason']}",
                file=sys.stderr,
            )
        else:
            sys.exit(
                f"{' '.join(case)} at {sides} is {result['status']}: {result['reason']}"
            )
    for kind, target in targets.items():
        if (ours := passed.get((kind, "tuned"))) and (
            theirs := passed.get((kind, "vendor"))
        ):
            rates = {"cuBLASLt": theirs["value"]}
            if with_pytorch:
                uuid = record["devices"][ours["device"]]["uuid"]
                rates["PyTorch"] = pytorch_products.rate(uuid, kind, sides)
            yield Row(
                kind, sides, ours["value"], rates, ours["details"]["variant"], target
            )


def random_sides(draws: random.Random, grain: int) -> Sides:
    """From 16 to 16,384, evenly in their logarithms, with a billion multiply-adds or more."""
    while True:
        m, n, k = (grain * round(2 ** draws.uniform(4, 14) / grain) for _ in range(3))
        if math.prod((m, n, k)) >= 10**9:
            return m, n, k


def print_table(program: str, options: list[str], shapes: int) -> None:
    command = [program, "run", "compute/matmul", *options, "--format", "json"]

    def printed(
        sides: Sides, targets: dict[str, float | None], with_pytorch: bool
    ) -> list[Row]:
        rows = list(measure(command, sides, targets, with_pytorch))
        for row in rows:
            print(row, flush=True)
        return rows

    against = [f"Ratio to {peer}" for peer in PEERS]
    print(
        line(
            "Type",
            "m × n × k",
            "gpugauge",
            *PEERS,
            *against,
            "Target",
            "gpugauge's kernel",
        )
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|---|")
    rows = [
        row
        for sides, targets in TYPE_TARGETS.items()
        for row in printed(sides, targets, pytorch_products.is_installed())
    ]
    if ratios := [row.ratios for row in rows if row.kind == "bf16"]:
        means = {
            peer: statistics.geometric_mean(one[peer] for one in ratios)
            for peer in ratios[0]
        }
        title = f"Geometric mean of these {len(ratios)}"
        print(line("bf16", title, "", "", "", *verdict(means, MEAN_TARGET), ""))
        draws = random.Random()
        # cuBLASLt is several times slower on other sides, so only multiples of 8 are a contest.
        for shape in range(shapes):
            sides = random_sides(draws, 1 if shape % 4 == 3 else 8)
            printed(sides, {"bf16": ANY_SHAPE_TARGET}, False)
