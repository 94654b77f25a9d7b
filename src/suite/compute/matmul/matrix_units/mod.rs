//! The products that only matrix units compute: in fp16, bf16, tf32, int8 and fp8, on NVIDIA's GPUs.

mod cost_model;
mod mma;
mod reference;
mod tile_choice;
mod types;
mod wgmma;

use std::collections::HashSet;

use super::hopper::{self, ClusterRoom};
use super::problem::{Sides, spread};
use super::vendor::{self, Product};
use super::{K, KERNEL, M, N, VENDOR, repeats};
use crate::gpu::{Buffer, ProductLayout};
use crate::measure::{
    Case, CaseError, Checked, Launch, Needs, Output, Result, SamplingPolicy, Verified, Work,
};
use crate::record::{Profile, WarningCode};
use crate::suite::compute::KnownLaunch;
use crate::suite::compute::tensor::{self, format::Format};
use crate::units::Bytes;
use mma::Mma;
use reference::Lines;
use tile_choice::Entrant;
use types::Types;

const LARGEST_AUTO_SIDE: usize = 8192;
const SMALLEST_AUTO_SIDE: usize = 512;
const SMOKE_LOAD_SIDE: u64 = 32;
const WORD: usize = size_of::<u32>();

/// A and C lie a row after a row, and B a column after a column.
struct Matrices {
    types: Types,
    sides: Sides,
    rows: Lines,
    columns: Lines,
    a: Buffer<u32>,
    b: Buffer<u32>,
    c: Buffer<u32>,
}

impl Matrices {
    fn new(case: &Case, types: Types, sides: Sides) -> Result<Self> {
        let Sides { m, n, k } = sides;
        let [rows, columns] = [m, n].map(|count| Lines::normal(case.stream(), types, count, k));
        let words = 0..types.factor_pitch(k) / WORD;
        let on_device = |lines: &Lines| spread(case, &lines.words, lines.starts(), words.clone());
        Ok(Self {
            a: on_device(&rows)?,
            b: on_device(&columns)?,
            c: case.output(m * types.result_pitch(n) / WORD)?,
            types,
            sides,
            rows,
            columns,
        })
    }

    fn work(&self) -> Work {
        let Sides { m, n, k } = self.sides;
        self.types.factors.work(m * n * k)
    }

    /// The elements from one line to the next: in A and B, and in C.
    fn pitches(&self) -> [usize; 2] {
        let (types, Sides { n, k, .. }) = (self.types, self.sides);
        [
            types.factor_pitch(k) / types.factors.size(),
            types.result_pitch(n) / types.result.size(),
        ]
    }

    fn check(&self, product: &Output<u32>) -> Result<Checked> {
        reference::check(&self.rows, &self.columns, product)
    }

    /// For the vendor's library.
    fn described(&self) -> Product {
        let (Sides { m, n, k }, [pitch, c_pitch]) = (self.sides, self.pitches());
        Product {
            layout: ProductLayout {
                factors: self.types.factor_element,
                result: self.types.result,
                sides: [m, n, k],
                pitches: [pitch, pitch, c_pitch],
                is_b_column_major: true,
            },
            matrices: [&self.a, &self.b, &self.c].map(|matrix| matrix.memory().clone()),
            work: self.work(),
        }
    }
}

fn choose_sides(case: &Case, types: Types, given: [Option<u64>; 3]) -> Result<Sides> {
    let mut auto = LARGEST_AUTO_SIDE;
    loop {
        let sides @ Sides { m, n, k } = Sides::of(given, auto);
        let (pitch, c_pitch) = (types.factor_pitch(k), types.result_pitch(n));
        let [a, b, c] = [m * pitch, n * pitch, m * c_pitch].map(Bytes::of::<u8>);
        let on_device = Needs::default().buffers(1, a).buffers(1, b).buffers(1, c);
        match case.require(on_device.host(c)) {
            Err(_) if auto > SMALLEST_AUTO_SIDE => auto /= 2,
            outcome => return outcome.map(|()| sides),
        }
    }
}

enum Design {
    Wgmma(Entrant),
    Mma(Mma),
}

/// The launch of the fastest of gpugauge's own kernels, `repeats` times over.
fn fastest(case: &Case, of: &Matrices, repeats: u32) -> Result<Launch> {
    let mut designs = Vec::new();
    if hopper::is_hopper(case.device()) {
        let room = ClusterRoom::of(case)?;
        let entrants = tile_choice::entrants(of.types, of.sides, &room, case.profile());
        // The smoke profile runs only one of them.
        if case.profile() != Profile::Smoke {
            let programs = entrants.iter().map(|one| one.design.program(one.schedule));
            case.compile_ahead(Vec::from_iter(HashSet::<_>::from_iter(programs)))?;
        }
        designs.extend(entrants.into_iter().map(Design::Wgmma));
    }
    if designs.is_empty() || case.profile() != Profile::Standard {
        designs.extend(Mma::all_for(case.device()).map(Design::Mma));
    }
    let (_, launch) = case.race(designs, |design| {
        let launch = match design {
            Design::Wgmma(one) => {
                one.design
                    .launch(case, of, (one.schedule, one.spares_cache), repeats > 1)
            }
            Design::Mma(design) => design.launch(case, of),
        };
        case.repeated(launch?, repeats)
    })?;
    Ok(launch)
}

pub(super) fn multiply(case: &Case, format: Format) -> Result<Verified> {
    let is_vendor = case.choice(&KERNEL) == VENDOR;
    let library = is_vendor.then(|| vendor::open(case)).transpose()?;
    if !is_vendor {
        tensor::require_instruction(case.device(), format)?;
    }
    let [major, minor] = case.device().compute_capability.unwrap_or_default();
    if major < 8 {
        let reason = format!("needs compute capability 8.0, and the device has {major}.{minor}");
        return Err(CaseError::Skipped(reason));
    }
    case.set_sampling_policy(SamplingPolicy::sustained(case.profile()));

    let types = Types::of(format);
    let given = [M, N, K].map(|axis| case.count_unless_auto(&axis));
    let sides = choose_sides(case, types, given)?;
    let matrices = Matrices::new(case, types, sides)?;
    let repeats = repeats(case, sides, format.size());
    let launch = match &library {
        Some(library) => vendor::fastest(case, library, matrices.described(), repeats)?,
        None => fastest(case, &matrices, repeats)?,
    };
    let measured = case.measure(launch)?;
    let checked = matrices.check(&case.read(&matrices.c)?)?;
    let verified = measured.verified_by(checked)?.with_fact(Sides::FACT, sides);
    let warning = tensor::tcgen05_warning(case.device()).filter(|_| !is_vendor);
    Ok(warning.into_iter().fold(verified, |verified, text| {
        verified.with_warning(WarningCode::LowerBound, text)
    }))
}

/// The vendor's product in bf16. Its library promises the same bits from every launch.
pub(crate) fn vendors_known_launch(case: &Case) -> Result<KnownLaunch> {
    let (library, types) = (vendor::open(case)?, Types::of(Format::Bf16));
    let side = (case.profile() == Profile::Smoke).then_some(SMOKE_LOAD_SIDE);
    let matrices = Matrices::new(case, types, choose_sides(case, types, [side; 3])?)?;
    let launch = vendor::fastest(case, &library, matrices.described(), 1)?;
    let product = || {
        case.reset_outputs()?;
        case.run(&launch)?;
        case.read(&matrices.c)
    };
    let first = product()?;
    drop(matrices.check(&first)?);
    let right = first.to_vec();
    drop(product()?.check("the same product again", |word| right[word])?);
    Ok(KnownLaunch {
        launch,
        output: (&matrices.c).into(),
        words: right.len(),
        right,
    })
}
