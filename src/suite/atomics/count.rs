//! Counts the matches in an array, in three ways. It replaces AMD's AtomicCounters.

use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use crate::gpu::{Arg, Buffer, Flags, Shape, args};
use crate::measure::{Axis, Case, Launch, Result, Stream, Verified, Work};
use crate::suite::amd_options::{Kernels, Origin, Setup};
use crate::suite::memory::tiling::warn_if_cached;
use crate::suite::{Benchmark, Bound, LimitRule};
use crate::units::Bytes;

pub(crate) const BENCHMARK: Benchmark = Benchmark::new(
    "atomics/count",
    "Counting matches",
    "Rate of counting the matches in an array",
    Bound::Memory,
    &[METHOD, DENSITY, ELEMENTS],
    run,
)
.depending_on_placement()
.with_limit(|params| {
    Some(LimitRule::ElementsOverBus {
        count: params.count(ELEMENTS.name)?,
        element: Bytes::of::<u32>(1),
    })
});

pub(crate) const METHODS: [&str; 3] = ["counter", "global", "aggregated"];
pub(crate) const METHOD: Axis = Axis::choice(
    "method",
    "A hardware counter or a global atomic for each match, or one atomic for each work-group",
    &METHODS,
    "counter,global,aggregated",
);
pub(crate) const DENSITY: Axis = Axis::count("density", "Percent of the elements that match", "20")
    .within(0, 100)
    .full("0,1,20,50,100");
pub(crate) const ELEMENTS: Axis = Axis::count("elements", "32-bit values to search", "536870912")
    .software("67108864")
    .smoke("20000")
    .length_of::<u32>();

pub(crate) const SOURCE: &str = include_str!("count.cl");
/// The name of the fact that holds the count.
pub(crate) const OCCURRENCES: &str = "occurrences";

const SOUGHT: u32 = 2;
const GROUP: usize = 256;
/// The values that one of the host's threads counts at a time.
const CHUNK: usize = 1 << 16;

fn run(case: &Case) -> Result<Verified> {
    let (setup, method) = (<Setup>::adopt(case)?, case.choice(&METHOD));
    // Before any skip, so that a bad --load or --flags file is the first thing reported.
    let kernels = setup.origin.kernels(case, SOURCE)?;
    if method == "counter" {
        case.require_extension("cl_ext_atomic_counters_32")?;
    }
    let shared = setup.seed.map(|key| Stream { key }.branch(0));
    let (values, occurrences) = draw(case, &kernels, shared.unwrap_or(case.stream()))?;
    let (total, length) = (case.accumulator::<u32>(1)?, values.len());
    let args = args![&total, &values, length as u64, SOUGHT];

    let one_each = |kernels: &Kernels, name| -> Result<Launch> {
        let (kernel, group) = kernels.with_group(case, name, GROUP)?;
        let (shape, work) = (
            Shape::covering(length, group),
            Work::elements(length as u64),
        );
        Ok(Launch::new(kernel, shape, args.clone(), work))
    };
    let launch = match method {
        "counter" => {
            let origin = match &setup.origin {
                Origin::Binary(_) => &Origin::Source,
                other => other,
            };
            let counter = origin.kernels(case, include_str!("counter.cl"))?;
            one_each(&counter, "count_counter")?
        }
        "global" => one_each(&kernels, "count_global")?,
        _ => aggregated(case, &kernels, length, &args)?,
    };

    let measured = case.measure(launch)?;
    let of_all_launches = (occurrences as u32).wrapping_mul(measured.launches);
    let verified = measured.verify(&total, |_| of_all_launches)?;
    let verified = verified.with_fact(OCCURRENCES, occurrences);
    Ok(match method {
        "aggregated" => warn_if_cached(case, values.size(), verified),
        _ => verified,
    })
}

/// The values on the device, and the host's own count of those that match.
fn draw(case: &Case, kernels: &Kernels, stream: Stream) -> Result<(Buffer<u32>, usize)> {
    let length = case.count(&ELEMENTS) as usize;
    let share = (case.count(&DENSITY) << 32) / 100;
    let values = case.allocate(length, Flags::READ_WRITE)?;
    let args = args![&values, length as u64, stream.key, share];
    kernels.prepare(case, "draw", length, args)?;
    let chunks = (0..length).into_par_iter().step_by(CHUNK);
    let matches = chunks.map(|first| count_below(share, stream, first..length.min(first + CHUNK)));
    Ok((values, matches.sum()))
}

#[multiversion(targets("x86_64+avx2"))]
fn count_below(bound: u64, stream: Stream, indices: Range<usize>) -> usize {
    let mut count = 0_u32;
    for index in indices {
        count += u32::from(u64::from(stream.word(index)) < bound);
    }
    count as usize
}

/// The fastest way to cut the array into a tile for each group.
fn aggregated(case: &Case, kernels: &Kernels, length: usize, args: &[Arg]) -> Result<Launch> {
    // Words in a vector, vectors for each item, and items in a group.
    let tilings: Vec<[usize; 3]> = if case.is_cpu() {
        vec![[16, 1024, 1]]
    } else {
        let groups = |vectors| [GROUP, 128, 512].map(|group| [4, vectors, group]);
        [4, 8, 16, 32].into_iter().flat_map(groups).collect()
    };
    let (_, launch) = case.race(tilings, |&[width, vectors, group]| {
        let (kernel, group) =
            kernels.with_group(case, &format!("count_aggregated_{width}"), group)?;
        let shape = Shape::line(length.div_ceil(width * vectors * group), group);
        let args = [args, &[Arg::from(vectors as u32 / 4)]].concat();
        let launch = Launch::new(kernel, shape, args, Work::elements(length as u64));
        Ok(launch.named(format!("{vectors} x uint{width} an item")))
    })?;
    Ok(launch)
}
