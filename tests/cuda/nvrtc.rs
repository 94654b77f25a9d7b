//! The real NVRTC compiles every variant. The stand-in looks its kernels up, and runs none.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::layer::{Quirk, Run, text};
use crate::with_real_nvrtc;

/// The kernels that every generation gets.
const COMMON: &str = "chase checksum contend_global contend_local copy count_aggregated_4 \
    count_aggregated_16 count_global delay draw empty exchange fill from_constant \
    from_constant_uniformly from_local generate inspect link_nodes peak plain produce push \
    read_pixels repeat_seeds roofline spin spread sum tiled touch triad walk write_pixels \
    compare iterate march";

/// Beside the smoke profile's own, each value of an axis that changes what is compiled.
const RUNS: [&str; 6] = [
    "",
    "image/read image/write --set format=rgba8,rgba16",
    "compute/matmul --set type=fp32,fp64 --set kernel=tuned,plain",
    "compute/matmul --set type=fp32,fp64 --set m=256 --set n=256 --set k=32",
    "transfer/peer --set peer=0",
    "memory/copy --set size=8MiB",
];

fn run(quirks: &[Quirk], words: &str, variant: usize) -> Run {
    let mut command = with_real_nvrtc(quirks, words.trim_end());
    (command.args(["--api", "cuda"])).env("GPUGAUGE_RACE", variant.to_string());
    // On a busy host, the time of a kernel that does no work can seem to grow with its loop. The
    // reference for that huge loop would then take minutes, long after the kernel was compiled.
    let run = Run::of(command.args(["--timeout", "30s"]));
    assert_eq!(run.record["devices"][0]["cuda"]["nvrtc"], json!([12, 9]));
    // A race would go on without a variant that the compiler refuses.
    assert!(!run.stderr.contains("does not accept"), "{}", run.stderr);
    for result in run.results() {
        let (status, reason) = (text(result, "status"), text(result, "reason"));
        let is_refused = reason.contains("the build failed") || reason.contains("returned CUDA_");
        assert!(status != "crashed" && !is_refused, "{result}");
    }
    run
}

fn has_no_variant_left(result: &Value) -> bool {
    result["reason"] == "no kernel variant is left to run"
}

/// `own` are the further kernels that a card of this compute capability gets.
fn assert_compiles([major, minor]: [u32; 2], own: &[&str]) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let card = [
        Quirk::ComputeCapability(major, minor),
        Quirk::Log(log.path().into()),
    ];
    for arguments in RUNS {
        // A case without a race takes no notice of the variant.
        let beyond = run(&card, &format!("run --profile smoke {arguments}"), 99);
        let mut racing = Vec::from_iter(beyond.results().iter().filter(|r| has_no_variant_left(r)));
        let settings = arguments.find("--set").map_or("", |at| &arguments[at..]);
        for variant in 0..30 {
            let names = BTreeSet::from_iter(racing.iter().map(|case| text(case, "benchmark")));
            let names = Vec::from_iter(names).join(" ");
            if !names.is_empty() {
                let run = run(
                    &card,
                    &format!("run --profile smoke {names} {settings}"),
                    variant,
                );
                let tried = || {
                    run.results()
                        .iter()
                        .filter(|result| result["status"] != "skipped")
                };
                let is_same =
                    |a: &Value, b: &Value| ["benchmark", "params"].iter().all(|f| a[f] == b[f]);
                racing.retain(|case| tried().any(|result| is_same(case, result)));
            }
        }
        assert!(racing.is_empty(), "the variants of {racing:?} never end");
    }
    // Only with no room for the heavy load, which would be found wrong, does it reach the others.
    let small = [&[Quirk::MaxAllocation(32 << 10)], &card[..]].concat();
    run(&small, "soak --memory 1MiB --duration 100ms", 0);

    let log = std::fs::read_to_string(log).unwrap();
    let entries = log.lines().filter_map(|line| line.split_once(" entry "));
    let found = BTreeSet::from_iter(entries.map(|(_, name)| name));
    let lists = own.iter().chain([&COMMON]);
    assert_eq!(found, lists.flat_map(|list| list.split(' ')).collect());
}

#[test]
fn the_further_types_of_product_and_a_split_of_k() {
    let words = "run compute/matmul --profile smoke --set type=tf32,int8,fp8 --set m=8 --set n=8";
    for (major, minor, k) in [(8, 9, 8), (9, 0, 32768)] {
        let card = [Quirk::ComputeCapability(major, minor)];
        let run = run(&card, &format!("{words} --set k={k}"), 0);
        // A kernel that was built, launched and did no work.
        assert!(run.results().iter().all(|one| one["status"] == "wrong"));
    }
}

#[test]
fn pascal() {
    assert_compiles([6, 1], &[]);
}

#[test]
fn ampere() {
    assert_compiles([8, 0], &["mma"]);
}

#[test]
fn hopper() {
    assert_compiles([9, 0], &["mma tma_fp32 tma_fp64 wgmma"]);
}

#[test]
fn blackwell() {
    assert_compiles([12, 0], &["mma"]);
}
