//! cuBLASLt as an entrant, and as the headline and the load of a B200.

use std::process::Command;

use serde_json::Value;

use crate::layer::{self, Quirk, Run, text, warns};
use crate::{command, printed};

const B200: [Quirk; 2] = [Quirk::ComputeCapability(10, 0), Quirk::Memory(256 << 20)];
const CHECK: &str = "check --profile smoke --duration 100ms";
const NOT_AT_FULL_POWER: &str = "the card was not at full power";

fn with_cublas(quirks: &[Quirk], words: &str) -> Command {
    let mut command = command(quirks, words);
    command.env("GPUGAUGE_CUBLASLT", layer::library());
    command
}

fn without_cublas(quirks: &[Quirk], words: &str) -> Command {
    let mut command = command(quirks, words);
    command.env("GPUGAUGE_CUBLASLT", "/no/such/library");
    command
}

fn has_vendors_load(soak: &Value) -> bool {
    soak["details"]["figures"].to_string().contains("cuBLASLt")
}

#[test]
fn its_product_is_checked_like_any_other() {
    let words = "run compute/matmul --profile smoke --set type=bf16,tf32 --set kernel=vendor";
    let run = Run::of(&mut with_cublas(&[], words));
    let [bf16, tf32] = run.results() else {
        panic!("{}", run.record);
    };
    assert_eq!(bf16["status"], "passed", "{bf16}");
    assert!(text(tf32, "reason").contains("no algorithm for this type"));
    let run = Run::of(&mut with_cublas(&[Quirk::WrongCublas], words));
    assert_eq!(run.results()[0]["status"], "wrong");
}

#[test]
fn only_a_b200_runs_it_by_default() {
    let words = "run compute/matmul --profile smoke --set type=bf16";
    let kernels = |card: &[Quirk]| {
        let run = Run::of(&mut with_cublas(card, words));
        let passed = run.results().iter().filter(|one| one["status"] == "passed");
        Vec::from_iter(passed.map(|one| (one["params"]["kernel"].clone(), warns(one, "tcgen05"))))
    };
    assert_eq!(kernels(&[]), [("tuned".into(), false)]);
    assert_eq!(
        kernels(&B200),
        [("tuned".into(), true), ("vendor".into(), false)]
    );
}

#[test]
fn it_is_the_load_of_a_b200_alone() {
    for (card, is_b200) in [(&B200[..], true), (&B200[1..], false)] {
        let run = Run::of(&mut with_cublas(card, CHECK));
        let soak = run.results().last().unwrap();
        assert_eq!(soak["status"], "passed", "{soak}");
        assert_eq!(has_vendors_load(soak), is_b200);
        assert!(!warns(soak, NOT_AT_FULL_POWER));
    }
}

#[test]
fn without_it_a_b200_is_said_not_to_have_been_at_full_power() {
    let soak = "soak --memory 1MiB --duration 100ms";
    for words in [CHECK, soak, &format!("{soak} --api opencl")] {
        let (exit, text) = printed(&mut without_cublas(&B200, words));
        assert!(
            exit == 0 && text.matches(NOT_AT_FULL_POWER).count() == 1,
            "{text}"
        );
        assert!(text.contains("cuBLASLt"), "{text}");
    }
}

#[test]
fn every_kind_of_report_says_that_the_load_was_partial() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["soak.html", "soak.xml", "soak.md", "soak.csv"];
    let words = format!(
        "soak --memory 1MiB --duration 100ms -o {}",
        files.join(" -o ")
    );
    assert_eq!(
        printed(without_cublas(&B200, &words).current_dir(&folder)).0,
        0
    );
    for file in files {
        let text = std::fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(text.contains(NOT_AT_FULL_POWER), "{file}");
    }
}

#[test]
fn a_library_that_is_wrong_from_the_start_condemns_no_card() {
    let card = [&B200[..], &[Quirk::WrongCublas]].concat();
    let run = Run::of(&mut with_cublas(&card, CHECK));
    let soak = run.results().last().unwrap();
    assert_eq!((run.exit, text(soak, "status")), (Some(0), "passed"));
    assert!(soak["warning_codes"].to_string().contains("broken-load"));
    assert!(warns(soak, "cuBLASLt, which did not work here") && !has_vendors_load(soak));
}
