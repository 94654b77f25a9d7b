//! How many clocks a design of `wgmma.cu` would take. It only has to rank them for a race.
//!
//! The costs were fitted to 32,000 timings of 460 products in bf16 on an H100. The model is 6% off on
//! average, and the fastest of its first twelve is on average within 0.5% of the fastest that was timed.

use super::wgmma::{BLOCK_ROWS, Wgmma};
use crate::suite::compute::matmul::hopper::LINE_BYTES;
use crate::suite::compute::matmul::problem::Sides;
use crate::suite::compute::matmul::schedule::Schedule;

/// Beyond so many bytes, the matrices come from memory and not from the L2 cache.
const CACHED_BYTES: usize = 40_000_000;
const MEMORY_BYTES_A_CLOCK: f64 = 1660.0;
/// The groups of a cluster wait for each other, at the start and at the end.
const IN_CLUSTERS: f64 = 410.0;

/// The time of two things that overlap, but hinder each other when they take about as long.
fn overlapping(one: f64, other: f64) -> f64 {
    (one.powi(3) + other.powi(3)).cbrt()
}

pub(super) fn clocks(design: Wgmma, schedule: Schedule, sides: Sides, units: usize) -> f64 {
    let (types, pipeline, Sides { n, k, .. }) = (design.types, design.pipeline, sides);
    let groups = pipeline.groups_in_cluster();
    let tiles = pipeline.cluster_tiles(design.oriented(sides)) * groups;
    let busy = tiles as f64 / schedule.length() / units as f64;
    let of_tile = k.div_ceil(types.factors.depth()) as f64 * of_slab(design, sides, busy);

    // Clusters at different depths find less in the L2 cache.
    let skew = if schedule.has_equal_parts() {
        0.0
    } else {
        0.105
    };
    let adding = of_tile * ((1.0 + skew) * schedule.length() - skew * schedule.waves as f64);
    let storing = storing(design, n);
    let storing_between = match design.defers_stores(schedule) {
        true => (0.68 * storing).max(storing - 0.21 * of_tile),
        false => storing,
    };
    let area = (pipeline.tile[0] * pipeline.tile[1]) as f64;
    let joining = match schedule.shared {
        0 => 0.0,
        _ => 1600.0 + area * (0.184 + 0.078 * schedule.senders()),
    };
    let on_chip = adding + storing + schedule.further_tiles() as f64 * storing_between;

    let bytes = types.bytes(sides);
    let from_memory = if bytes > CACHED_BYTES { bytes } else { 0 };
    overlapping(on_chip, from_memory as f64 / MEMORY_BYTES_A_CLOCK)
        + joining
        + if groups > 1 { IN_CLUSTERS } else { 0.0 }
}

/// `busy` is the share of the compute units that have work.
fn of_slab(design: Wgmma, sides: Sides, busy: f64) -> f64 {
    let ([height, width], [down, across]) = (design.pipeline.tile, design.pipeline.cluster);
    let Sides { m, n, k } = design.oriented(sides);
    let inside = |count: usize, side: usize| count as f64 / count.div_ceil(side) as f64;
    let (rows, columns) = (inside(m, height), inside(n, width));
    // In the unit: the matrix units, their reading of local memory, or the link that fills it.
    let multiplying = (height * width / 32) as f64;
    let reading = 1.3 * (height / BLOCK_ROWS * (BLOCK_ROWS + width)) as f64;
    let in_unit = multiplying.max(reading).max(1.85 * (rows + columns));
    // The L2 cache serves all units. A line that straddles two of its own takes two requests.
    let of_line = match design.types.factor_pitch(k) {
        pitch if pitch.is_multiple_of(LINE_BYTES) => 1.77,
        pitch if pitch.is_multiple_of(32) => 2.36,
        _ => 3.25,
    };
    let fetched = rows / across as f64 + columns / down as f64;
    overlapping(in_unit, fetched * of_line * (0.2 + busy)) + 9.0
}

/// Of one tile, in a C with `n` columns.
fn storing(design: Wgmma, n: usize) -> f64 {
    let (types, [height, width]) = (design.types, design.pipeline.tile);
    let bytes = height * width.next_multiple_of(design.piece_width()) * types.result.size();
    let of_byte = if types.result_pitch(n).is_multiple_of(32) {
        0.0325
    } else {
        0.055
    };
    60.0 + of_byte * bytes as f64
}
