//! The dense matrix product, in every type of number.

pub(crate) mod design;
mod hopper;
mod matrix_units;
pub(crate) mod problem;
mod reference;
mod schedule;
mod tma;
mod vendor;

use std::time::Duration;

use design::Design;
pub(crate) use matrix_units::vendors_known_launch;
use problem::{Problem, Sides};
use reference::Real;

use super::tensor::format::Format;
use super::{KnownLaunch, tensor};
use crate::measure::{Axis, Case, CaseError, Result, SamplingPolicy, Verified};
use crate::record::{Api, Device, Params, Profile};
use crate::suite::{Benchmark, Bound, LimitRule, Operation};
use crate::units::Bytes;

pub(crate) const MATMUL: Benchmark = Benchmark::new(
    "compute/matmul",
    "Matrix product",
    "Rate of the whole matrix product C = A B",
    Bound::CoreClock,
    &[TYPE, KERNEL, M, N, K],
    matmul,
)
.with_method(2)
.with_limit(|params| match params.text(TYPE.name)? {
    "fp32" => LimitRule::multiply_adds(Operation::Fp32),
    "fp64" => Some(LimitRule::FastestDoubles),
    factors => LimitRule::matrix_units(factors),
})
.with_peak_for_each(&TYPE)
.with_further_headlines(&["bf16", "fp8"])
.needing(|params| match params.text(KERNEL.name) {
    Some(VENDOR) => Api::Cuda.only_for("NVIDIA's library cuBLASLt"),
    _ => format_of(params).and(Api::Cuda.only_for("a whole product on the matrix units")),
})
.better_through_cuda_if(is_faster_through_cuda)
.power_bound_if(|params| params.text(TYPE.name) != Some("fp32"))
.existing_if(|params| format_of(params).is_none() || params.text(KERNEL.name) != Some(PLAIN))
// A wrong product of the vendor's may be the library's fault.
.proven_only_on(|device, params| {
    params.text(KERNEL.name) != Some(VENDOR)
        && (format_of(params).is_none() || tensor::is_proven_on(device))
})
.with_work_facts(&[Sides::FACT])
.differing_by_api();

const TYPE: Axis = Axis::choice(
    "type",
    "Type of the factors",
    &["fp32", "fp64", "fp16", "bf16", "tf32", "int8", "fp8"],
    "fp32,bf16,fp8",
)
.smoke("fp32,fp16,bf16")
.full("fp32,fp64,fp16,bf16,tf32,int8,fp8")
.software("fp32");
const PLAIN: &str = "plain";
const VENDOR: &str = "vendor";
const KERNEL: Axis = Axis::choice(
    "kernel",
    "gpugauge's fastest kernel, the textbook's 16 by 16 tiles, or NVIDIA's cuBLASLt",
    &["tuned", PLAIN, VENDOR],
    "tuned,plain",
)
.smoke("tuned")
.further(VENDOR, tensor::needs_tcgen05);
// The smoke sizes need several groups and end in a ragged tile, in every design.
const M: Axis = side("m", "Rows of A and C").smoke("133");
const N: Axis = side("n", "Columns of B and C").smoke("131");
const K: Axis = side("k", "Columns of A and rows of B").smoke("19");

const fn side(name: &'static str, about: &'static str) -> Axis {
    Axis::count(name, about, "auto").within(1, 32768).or_auto()
}

/// A side left to `auto` doubles from here, while a product should take no longer than this.
const SMALLEST_SIDE: usize = 128;
const LARGEST_SIDE: usize = 8192;
const LONGEST_PRODUCT: Duration = Duration::from_millis(100);

/// The type of the factors, if only matrix units multiply it.
fn format_of(params: &Params) -> Option<Format> {
    matrix_format(params.text(TYPE.name)?)
}

fn matrix_format(name: &str) -> Option<Format> {
    (!matches!(name, "fp32" | "fp64")).then(|| Format::named(name))
}

/// As measured on an H100. There `tiled.cl` is 3% slower through CUDA, and `plain.cl` a quarter faster.
fn is_faster_through_cuda(device: &Device, params: &Params) -> bool {
    let sides = Sides::of([M, N, K].map(|axis| params.count(axis.name)), LARGEST_SIDE);
    hopper::is_hopper(device)
        && match (params.text(KERNEL.name), params.text(TYPE.name)) {
            (Some(PLAIN), _) => true,
            (_, Some("fp64")) => tma::is_aligned::<f64>(sides),
            _ => tma::is_fastest_in_fp32(sides, device.compute_units as usize),
        }
}

fn matmul(case: &Case) -> Result<Verified> {
    if let Some(format) = matrix_format(case.choice(&TYPE)) {
        if case.choice(&KERNEL) == PLAIN {
            return Err(CaseError::Skipped(
                "the plain kernel is for fp32 and fp64".to_owned(),
            ));
        }
        return matrix_units::multiply(case, format);
    }
    if case.choice(&TYPE) == "fp64" {
        case.require_extension("cl_khr_fp64")?;
        return multiply::<f64>(case);
    }
    multiply::<f32>(case)
}

fn multiply<T: Real>(case: &Case) -> Result<Verified> {
    let kernel = case.choice(&KERNEL);
    let library = (kernel == VENDOR).then(|| vendor::open(case)).transpose()?;
    let mut designs = match kernel {
        PLAIN => vec![Design::Plain],
        _ => {
            case.set_sampling_policy(SamplingPolicy::steady(case.profile()));
            Design::tuned::<T>(case.device())
        }
    };
    let given = [M, N, K].map(|axis| case.count_unless_auto(&axis));
    let largest = if case.device().is_software() {
        1024
    } else {
        LARGEST_SIDE
    };
    let sides = choose_sides::<T>(case, &designs, given, largest)?;
    let problem = Problem::<T>::new(case, sides)?;
    let repeats = repeats(case, sides, size_of::<T>());
    let has_tma = kernel != PLAIN && tma::suits::<T>(case, sides);
    // Doubles on the matrix units reach the power limit.
    if size_of::<T>() == size_of::<f64>() && (has_tma || library.is_some()) {
        case.set_sampling_policy(SamplingPolicy::sustained(case.profile()));
    }
    let launch = if let Some(library) = &library {
        vendor::fastest(case, library, problem.described(), repeats)?
    } else {
        // Where the tiles fill many waves, the others have no chance.
        if has_tma
            && case.profile() == Profile::Standard
            && sides.m.min(sides.n).min(sides.k) >= largest
        {
            designs.clear();
        }
        let entrants = (has_tma.then_some(None).into_iter()).chain(designs.into_iter().map(Some));
        let prepare = |design: &Option<Design>| match design {
            Some(design) => design.launch(case, &problem),
            None => tma::launch(case, &problem),
        };
        case.race(entrants, |design| case.repeated(prepare(design)?, repeats))?
            .1
    };
    let measured = case.measure(launch)?;
    let verified = measured.verified_by(problem.check(&case.read(&problem.c)?)?)?;
    Ok(verified.with_fact(Sides::FACT, sides))
}

/// How many products are timed as one, back to back. The events around a launch cost as much as a
/// small product does. An H100 takes a millisecond or two for this many, with factors of `bytes`.
fn repeats(case: &Case, sides @ Sides { m, n, k }: Sides, bytes: usize) -> u32 {
    const FLOPS: u64 = 1 << 40;
    /// What that card can do in the time that it takes to move a byte.
    const FLOPS_A_BYTE: usize = 256;
    let most = match (case.api(), case.profile()) {
        (Api::OpenCl, _) => 1,
        (Api::Cuda, Profile::Smoke) => 2,
        (Api::Cuda, _) => 256,
    };
    let slowness = match matrix_format(case.choice(&TYPE)) {
        Some(_) => 1,
        None => 16,
    };
    let moving = (m * k + k * n + m * n) * bytes * FLOPS_A_BYTE;
    (FLOPS / (slowness * sides.flops()).max(moving as u64)).clamp(1, most) as u32
}

/// The fastest fp32 product. Each launch adds its terms in the same order, and so gives the same bits.
pub(crate) fn known_launch(case: &Case) -> Result<KnownLaunch> {
    // Small enough to leave the memory to the soak's own test.
    let largest = if case.device().memory < Bytes::gib(7).0 {
        1024
    } else {
        4096
    };
    let designs = Design::tuned::<f32>(case.device());
    let sides = choose_sides::<f32>(case, &designs, [None; 3], largest)?;
    let problem = Problem::<f32>::new(case, sides)?;
    let (_, launch) = case.race(designs, |design| design.launch(case, &problem))?;
    case.reset_outputs()?;
    case.run(&launch)?;
    let product = case.read(&problem.c)?;
    drop(problem.check(&product)?);
    Ok(KnownLaunch {
        launch,
        output: (&problem.c).into(),
        words: product.len(),
        right: bytemuck::cast_slice(&product).to_vec(),
    })
}

/// Speeds differ a thousandfold between devices, types and kernels, so only timing can tell
/// which size is large enough to fill the device and small enough to finish.
fn choose_sides<T: Real>(
    case: &Case,
    designs: &[Design],
    given: [Option<u64>; 3],
    largest: usize,
) -> Result<Sides> {
    let fitting = designs
        .iter()
        .rfind(|design| design.fits::<T>(case.device()));
    let design = fitting.unwrap_or(&designs[0]);
    let sides_at = |auto| Sides::of(given, auto);
    let mut side = SMALLEST_SIDE;
    while side < largest && given.contains(&None) {
        let trial = sides_at(side);
        let time = case.estimate(design.launch(case, &Problem::<T>::new(case, trial)?)?)?;
        // A small product leaves units idle, so this errs on the slow side.
        let is_affordable = |&larger: &usize| {
            let sides = sides_at(larger);
            time.mul_f64(sides.flops() as f64 / trial.flops() as f64) <= LONGEST_PRODUCT
                && case.require(sides.needs::<T>()).is_ok()
        };
        let doublings = (1..).map(|n| side << n).take_while(|&side| side <= largest);
        match doublings.take_while(is_affordable).last() {
            Some(larger) => side = larger,
            None => break,
        }
    }
    Ok(sides_at(side))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::CudaFacts;

    #[test]
    fn an_h100_takes_cuda_only_where_its_kernel_is_the_faster() {
        let h100 = Device {
            compute_capability: Some([9, 0]),
            compute_units: 132,
            cuda: Some(CudaFacts {
                nvrtc: Some([13, 0]),
                ..CudaFacts::default()
            }),
            ..Device::default()
        };
        let takes_cuda = |kind: &str, side: u64| {
            let params = Params::default().with("type", kind).with("kernel", "tuned");
            let params = params.with("m", side).with("n", side).with("k", side);
            is_faster_through_cuda(&h100, &params)
        };
        let sides = [8192, 2048, 1536, 3001];
        assert_eq!(
            sides.map(|side| takes_cuda("fp32", side)),
            [true, true, false, false]
        );
        assert_eq!(
            sides.map(|side| takes_cuda("fp64", side)),
            [true, true, true, false]
        );
    }
}
