//! The launches of the fp32 and fp64 products that Hopper's tensor copy engine (TMA) feeds.

use super::hopper::{self, LINE_BYTES, Pipeline, tensor_map};
use super::problem::{Problem, Sides};
use super::reference::Real;
use super::schedule::Schedule;
use crate::gpu::args;
use crate::measure::{Case, Launch, Result, Work};
use crate::record::Api;

const FP32: Pipeline = Pipeline {
    consumers: 2,
    tile: [128, 256],
    cluster: [1, 1],
    stages: 4,
    band: 8,
    // The kernel reads one row of B beyond its last slab.
    further_bytes: 256 * size_of::<f32>(),
    flops_in_row: 1 << 41,
};
const FP64: Pipeline = Pipeline {
    tile: [128, 128],
    stages: 6,
    further_bytes: 0,
    ..FP32
};

/// The copy engine needs rows that are multiples of 16 bytes.
pub(super) fn is_aligned<T: Real>(Sides { n, k, .. }: Sides) -> bool {
    [n, k]
        .iter()
        .all(|side| (side * size_of::<T>()).is_multiple_of(16))
}

pub(super) fn suits<T: Real>(case: &Case, sides: Sides) -> bool {
    case.api() == Api::Cuda && hopper::is_hopper(case.device()) && is_aligned::<T>(sides)
}

/// It leads by 9% at best, so its large tiles must keep all units busy, and with sums that count.
pub(super) fn is_fastest_in_fp32(sides @ Sides { m, n, k }: Sides, units: usize) -> bool {
    let [height, width] = FP32.tile;
    let computed = (m.div_ceil(height) * n.div_ceil(width)).max(units) * height * width;
    is_aligned::<f32>(sides) && k >= 1024 && m * n >= computed / 20 * 19
}

pub(super) fn launch<T: Real>(case: &Case, of: &Problem<T>) -> Result<Launch> {
    let (Sides { m, n, k }, bytes) = (of.sides, size_of::<T>());
    let (is_fp32, depth) = (bytes == size_of::<f32>(), LINE_BYTES / bytes);
    let (pipeline, name, source, units) = match is_fp32 {
        true => (FP32, "tma_fp32", include_str!("tma_fp32.cu"), ""),
        false => (FP64, "tma_fp64", include_str!("tma_fp64.cu"), "mma.sync, "),
    };
    let [height, width] = pipeline.tile;
    let of_b = [if is_fp32 { width } else { depth }, depth];
    let operands = [
        tensor_map(case, (&of.a, bytes), ([k, m], k), [depth, height])?,
        tensor_map(case, (&of.b, bytes), ([n, k], n), of_b)?,
    ];
    let slabs = k.div_ceil(depth);
    let schedules = Schedule::all(
        pipeline.cluster_tiles(of.sides),
        slabs,
        case.compute_units(),
    );
    let schedule = quickest(schedules, slabs, is_fp32);
    let mut further = args![&of.c];
    further.extend(match is_fp32 {
        true => args![&case.upload(&vec![0_u32; schedule.clusters * pipeline.items()])?],
        false => pipeline.partial_sums::<T>(case, schedule)?,
    });
    let source = [hopper::SOURCE, source].concat();
    let kernel = case.kernel(&source, name, &pipeline.options(schedule))?;
    let work = Work::flops(of.sides.flops());
    let launch = pipeline.launch((kernel, schedule), (of.sides, work), operands, further);
    Ok(launch.named(format!(
        "{units}{height}×{width} tiles, fed by the copy engine"
    )))
}

/// `tma_fp32.cu` joins no more than two parts of a tile.
fn quickest(mut schedules: Vec<Schedule>, slabs: usize, is_fp32: bool) -> Schedule {
    /// Joining two parts takes about as long as so many slabs.
    const JOINING: f64 = 4.0;
    schedules.retain(|one| !is_fp32 || one.shared == 0 || one.shared > one.clusters);
    let time = |one: &Schedule| one.length() * slabs as f64 + JOINING * one.senders();
    let quickest = schedules
        .into_iter()
        .min_by(|a, b| time(a).total_cmp(&time(b)));
    quickest.expect("one schedule shares nothing")
}
