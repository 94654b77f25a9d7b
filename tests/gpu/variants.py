"""Every variant of every kernel gives right results at small and awkward sizes, in both APIs."""

from collections.abc import Iterator
from functools import partial

from card import Card, Json, Test, brief

NONE_LEFT = "no kernel variant is left to run"
MOST_VARIANTS = 60
# These need what one card, or NVIDIA's driver, cannot give.
MAY_NOT_RUN = {"transfer/peer", "image/persistent", "transfer/overlap"}

# Beside the smoke profile's own cases.
AWKWARD = [
    "memory/read memory/write memory/copy memory/triad --set size=4,1000,70001,5MB",
    "memory/working-set memory/latency compute/roofline --set size=70001,333333",
    "memory/local --set stride=2,33",
    "image/read image/write --set format=rgba8,rgba16,rgba32 --set size=200kB",
    "atomics/count --set elements=1,70001 --set density=0,100",
    "transfer/upload transfer/download transfer/duplex --set size=4,70004",
]
ONLY_OPENCL = "memory/pattern --set type=f32,f64,u32 --set width=1,16"
# The last has more tiles than a large card has units, so that its groups share some.
SIDES = [
    (1, 1, 1),
    (133, 131, 19),
    (256, 256, 256),
    (17, 1000, 515),
    (1700, 1500, 1056),
]


def case_of(result: Json) -> tuple[str, str]:
    return result["benchmark"], str(result["params"])


def every_variant(card: Card, api: str, words: str) -> tuple[list[str], str]:
    def results(arguments: str, variant: int) -> list[Json]:
        command = f"run {arguments} --profile smoke --api {api}"
        return card.record(command, GPUGAUGE_RACE=str(variant))[1]["results"]

    # A case without a race takes no notice of the variant.
    seen = results(words, MOST_VARIANTS)
    racing = {case_of(result) for result in seen if result["reason"] == NONE_LEFT}
    settings = "".join(words.partition("--set")[1:])
    for variant in range(MOST_VARIANTS):
        if racing:
            names = " ".join({name for name, _ in racing})
            ran = results(f"{names} {settings}", variant)
            seen += ran
            racing &= {case_of(r) for r in ran if r["status"] != "skipped"}
    problems = [brief(r) for r in seen if r["status"] not in ("passed", "skipped")]
    problems += [f"the variants of {case} never end" for case in racing]
    passed = [result for result in seen if result["status"] == "passed"]
    never_ran = (
        {r["benchmark"] for r in seen} - {r["benchmark"] for r in passed} - MAY_NOT_RUN
    )
    problems += [
        brief(r) for r in seen if r["benchmark"] in never_ran and not is_of_other_api(r)
    ]
    problems += [] if passed else ["no case ran"]
    return problems, f"{len(passed)} cases right"


def is_of_other_api(result: Json) -> bool:
    return result["reason"].startswith(("needs CUDA", "needs OpenCL"))


def tests(card: Card) -> Iterator[Test]:
    products = [
        f"compute/matmul --set type={','.join(card.choices('compute/matmul', 'type'))} "
        f"--set kernel=tuned,plain --set m={m} --set n={n} --set k={k}"
        for m, n, k in SIDES
    ]
    names = card.benchmarks()
    families = {name.split("/")[0] for name in names}
    whole = [
        " ".join(n for n in names if n.startswith(family))
        for family in sorted(families)
    ]
    for words in products + whole + AWKWARD:
        for api in ("cuda", "opencl"):
            yield f"{api}: {words}", partial(every_variant, card, api, words)
    yield f"opencl: {ONLY_OPENCL}", partial(every_variant, card, "opencl", ONLY_OPENCL)
