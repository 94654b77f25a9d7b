//! `compute/tensor` on simulated matrix units. The host's side is real; no PTX runs.

#[path = "common/layer.rs"]
mod layer;
#[path = "common/table.rs"]
mod table;

use layer::{Call, Quirk, Run, When, Work, gpugauge, text};
use table::{Trial, assert_each};

const UNITS: [Quirk; 2] = [Quirk::MatrixUnits, Quirk::ComputeUnits(1)];
/// The type with the fewest terms to simulate.
const QUICKEST: [&str; 3] = ["compute/tensor", "--set", "type=tf32"];

#[track_caller]
fn assert_ends(fault: Quirk, status: &str) {
    let rule = format!("{fault:?} ends as {status}");
    let quirks = [&UNITS[..], &[Quirk::SpareHarness, fault]].concat();
    let trial = Trial::of(&quirks, &QUICKEST);
    assert_each(trial.run.results(), &rule, |result| {
        text(result, "status") == status
    });
}

#[test]
fn every_type_passes_without_a_fault() {
    let trial = Trial::of(&UNITS, &["compute/tensor"]);
    assert_eq!(trial.with_status("passed").count(), 5);
}

#[test]
fn the_standard_profile_checks_its_long_samples() {
    let run = Run::of(gpugauge(&UNITS).arg("run").args(QUICKEST));
    let result = &run.results()[0];
    assert_eq!(result["status"], "passed", "{result}");
    assert_eq!(result["details"]["samples"].as_array().unwrap().len(), 3);
}

#[test]
fn skipped_or_spoiled_work_is_wrong() {
    for work in [Work::Launches, Work::Uploads, Work::Downloads] {
        assert_ends(Quirk::Drop(work, When::Always), "wrong");
    }
    assert_ends(Quirk::Drop(Work::Launches, When::AfterWarmUp), "wrong");
    assert_ends(Quirk::Drop(Work::Launches, When::Every(3)), "wrong");
    assert_ends(Quirk::HalfTheGroups(When::AfterWarmUp), "wrong");
    assert_ends(Quirk::FlipBit(When::Always), "wrong");
}

#[test]
fn a_crash_or_a_lost_device_is_no_skip() {
    assert_ends(Quirk::Crash(Call::Launch, When::AfterWarmUp), "crashed");
    assert_ends(Quirk::LoseDevice(When::AfterWarmUp), "failed");
}
