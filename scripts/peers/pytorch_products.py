"""cuBLAS as most programs meet it: PyTorch's products, from a graph, on normally distributed data."""

import importlib
import importlib.util
import time
from collections.abc import Callable
from typing import Any

# A card meets its power limit only on average over a second.
WARM_UP_SECONDS = 0.7
TIMED_SECONDS = 1.3
FLOPS_IN_GRAPH = 2**40
MOST_IN_GRAPH = 256


def is_installed() -> bool:
    return importlib.util.find_spec("torch") is not None


def product(torch: Any, kind: str, m: int, n: int, k: int) -> Callable[[], Any]:
    """With gpugauge's layouts. fp8 has full-precision sums."""
    torch.backends.cuda.matmul.allow_tf32 = kind == "tf32"
    real = torch.float64 if kind == "fp64" else torch.float32
    a = torch.randn(m, k, device="cuda", dtype=real)
    if kind in ("fp32", "fp64"):
        b = torch.randn(k, n, device="cuda", dtype=real)
    else:
        b = torch.randn(n, k, device="cuda").T
    if kind == "int8":
        a, b = ((32 * x).round().clamp(-128, 127).to(torch.int8) for x in (a, b))
        return lambda: torch._int_mm(a, b)
    if kind == "fp8":
        a, b = (x.to(torch.float8_e4m3fn) for x in (a, b))
        one = torch.ones((), device="cuda")
        return lambda: torch._scaled_mm(a, b, one, one, out_dtype=torch.bfloat16)
    if kind == "bf16":
        a, b = a.bfloat16(), b.bfloat16()
    return lambda: a @ b


def rate(uuid: str, kind: str, sides: tuple[int, int, int]) -> float:
    """In GFLOP/s, or GOP/s in int8."""
    torch: Any = importlib.import_module("torch")
    cards = range(torch.cuda.device_count())
    uuids = [str(torch.cuda.get_device_properties(card).uuid) for card in cards]
    torch.cuda.set_device(uuids.index(uuid))
    multiply, flops = product(torch, kind, *sides), 2 * sides[0] * sides[1] * sides[2]
    count = max(1, min(MOST_IN_GRAPH, FLOPS_IN_GRAPH // flops))
    multiply()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(count):
            multiply()

    def seconds_each(replays: int) -> float:
        began = time.perf_counter()
        for _ in range(replays):
            graph.replay()
        torch.cuda.synchronize()
        return (time.perf_counter() - began) / replays

    each = seconds_each(max(1, round(WARM_UP_SECONDS / seconds_each(3))))
    return count * flops / seconds_each(max(1, round(TIMED_SECONDS / each))) / 1e9
