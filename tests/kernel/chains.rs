//! Several launches with one time.

use crate::layer::{Quirk, When, Work};
use crate::project::*;

/// Adds x to a scratch buffer twice, and then copies that.
fn chained() -> Project {
    let steps = "kernel void add(global float *t, global float *x) { t[get_global_id(0)] += x[get_global_id(0)]; }
        kernel void copy(global float *x, global float *y) { y[get_global_id(0)] = x[get_global_id(0)]; }
        kernel void plain";
    let launches = "launches = [{ kernel = 'add', args = ['t', 'x'], repeat = 2 }, \
        { kernel = 'copy', args = ['t', 'y'] }]";
    Project::new()
        .source("kernel void plain", steps)
        .spec("group = 8", launches)
        .spec(
            "\n]",
            "\n{ name = 't', kind = 'scratch', type = 'float', count = 'len(x)' },\n]",
        )
        .spec(REFERENCE, &format!("{REFERENCE}args = ['y', 'x', 'n']"))
}

#[test]
fn every_step_of_every_timed_chain_counts() {
    chained().passes(&[]);
    (chained().spec("repeat = 2", "repeat = 3")).is_wrong(&[], "60 of 60");
    // The reference, and then four chains of three.
    for launch in 11..=13 {
        let quirks = [
            Quirk::SpareHarness,
            Quirk::Drop(Work::Launches, When::Every(launch)),
        ];
        chained().is_wrong(&quirks, "values are wrong");
    }
}

#[test]
fn a_mistake_names_its_launch() {
    (chained().spec("['t', 'y']", "['t', 'z']")).is_refused("launch 2: args: `z` is unknown");
    (chained().spec("['t', 'y']", "['t']")).is_refused("kernel `copy`: it takes 2 arguments");
}
