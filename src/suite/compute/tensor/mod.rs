//! The peak rate of the matrix units, reached through the OpenCL driver alone.

pub(crate) mod any_layout;
pub(crate) mod builtin;
pub(crate) mod format;
mod instruction;
mod operands;
mod ptx;

use std::time::Duration;

use any_layout::AnyLayoutTiles;
use builtin::Builtin;
use format::Format;
use ptx::PtxTiles;

use super::KnownLaunch;
use crate::gpu::Buffer;
use crate::measure::{Axis, Case, CaseError, Launch, Result, SamplingPolicy, Verified};
use crate::record::{Device, Profile, WarningCode};
use crate::suite::{Benchmark, Bound, LimitRule};

pub(crate) const TENSOR: Benchmark = Benchmark::new(
    "compute/tensor",
    "Matrix units",
    "Peak rate of the matrix units, with sums of at least 32 bits",
    Bound::Power,
    &[TYPE],
    tensor,
)
.with_limit(|params| LimitRule::matrix_units(params.text(TYPE.name)?))
.with_peak_for_each(&TYPE)
.proven_only_on(|device, _| is_proven_on(device));

pub(crate) const TYPE: Axis = Axis::choice(
    "type",
    "Type of the factors",
    &["fp16", "bf16", "tf32", "int8", "fp8", "fp64"],
    "fp16,bf16,tf32,int8,fp8,fp64",
);

/// The fact of a wrong result in which most work-groups were right. They all do the same work, so
/// the kernel is not at fault.
pub(crate) const MOSTLY_RIGHT: &str = "right in";

/// Whole waves, whether a unit holds two, three or four groups at once.
const GROUPS_A_UNIT: usize = 12;

/// A product that every group repeats with one instruction.
trait Tiles {
    fn launch(&self, case: &Case) -> Result<Launch>;
    /// What the launch writes.
    fn checksums(&self) -> &Buffer<u32>;
    /// The words that it must write, which repeat for each group.
    fn right(&self, trips: u32) -> Vec<u32>;
}

/// Tiles for the `most` fastest instructions that the device has for `format`.
fn entrants(case: &Case, format: Format, most: usize) -> Result<Vec<Box<dyn Tiles>>> {
    let Some(capability) = case.device().compute_capability else {
        let builtin = Builtin::of(case.device(), format)?;
        return Ok(vec![Box::new(AnyLayoutTiles::new(case, builtin)?)]);
    };
    require_matrix_units(case.device())?;
    let tiles = |one| Ok(Box::new(PtxTiles::new(case, one, format)?) as Box<dyn Tiles>);
    let instructions = ptx::instructions(capability, format)?;
    instructions.into_iter().take(most).map(tiles).collect()
}

/// Skips unless NVIDIA's card has an instruction of its own for the type.
pub(crate) fn require_instruction(device: &Device, format: Format) -> Result<()> {
    require_matrix_units(device)?;
    ptx::instructions(device.compute_capability.unwrap_or_default(), format).map(drop)
}

/// Turing's chips TU116 and TU117 have no matrix units, and run their instructions on other units.
/// Only the product's name tells them from the rest of their generation.
fn require_matrix_units(device: &Device) -> Result<()> {
    const WITHOUT: [&str; 10] = [
        "GTX", "MX450", "MX550", "T400", "T500", "T550", "T600", "T1000", "T1200", "T2000",
    ];
    let mut words = device.name.split(' ');
    if device.compute_capability == Some([7, 5]) && words.any(|word| WITHOUT.contains(&word)) {
        let reason = "needs matrix units, and this Turing chip has none";
        return Err(CaseError::Skipped(reason.to_owned()));
    }
    Ok(())
}

/// Whether the card is a B200 or its kin, whose matrix units peak only with `tcgen05` instructions.
/// gpugauge has no kernel with those, and so leaves the peak to the vendor's library.
pub(crate) fn needs_tcgen05(device: &Device) -> bool {
    matches!(device.compute_capability, Some([10 | 11, _]))
}

/// What each figure of gpugauge's own kernels must say there.
pub(crate) fn tcgen05_warning(device: &Device) -> Option<&'static str> {
    needs_tcgen05(device).then_some(
        "this GPU peaks only with tcgen05 instructions, which gpugauge's kernels do not use; \
         take the figure as a lower bound. compute/matmul with kernel=vendor has the peak",
    )
}

/// Whether the kernels that this device gets have run on real hardware. Only then is it the card's
/// fault if all its units misbehave alike.
pub(crate) fn is_proven_on(device: &Device) -> bool {
    device.compute_capability == Some([9, 0])
}

fn tensor(case: &Case) -> Result<Verified> {
    let most = match case.profile() {
        Profile::Standard => 1,
        _ => usize::MAX,
    };
    let format = Format::named(case.choice(&TYPE));
    let entrants = entrants(case, format, most)?;
    case.set_sampling_policy(match format {
        // Doubles leave the card far below its power limit.
        Format::Fp64 => SamplingPolicy::steady(case.profile()),
        _ => SamplingPolicy::sustained(case.profile()),
    });
    let (tiles, launch) = case.race(entrants, |tiles| tiles.launch(case))?;

    let measured = case.measure(launch)?;
    let right = tiles.right(measured.trips);
    let verified = match measured.verify(tiles.checksums(), |word| right[word % right.len()]) {
        Err(wrong @ CaseError::Wrong(_)) => {
            let output = case.read(tiles.checksums())?;
            let groups = output.len() / right.len();
            let good = output
                .chunks(right.len())
                .filter(|sums| *sums == right)
                .count();
            let verified = Verified::ending_in(wrong);
            return Ok(match 2 * good > groups {
                true => verified.with_fact(MOSTLY_RIGHT, format!("{good} of {groups} work-groups")),
                false => verified,
            });
        }
        verified => verified?,
    };
    let warning = tcgen05_warning(case.device()).map(String::from);
    let warning = warning.or_else(|| never_run_warning(case.device()));
    Ok(warning.into_iter().fold(verified, |verified, text| {
        verified.with_warning(WarningCode::LowerBound, text)
    }))
}

/// What each figure of AMD's or Intel's matrix units must say.
pub(crate) fn never_run_warning(device: &Device) -> Option<String> {
    device.compute_capability.is_none().then(|| {
        "gpugauge's kernel for AMD's and Intel's matrix units has not been tried on hardware. \
         Its output was right, but take its rate as a lower bound"
            .to_owned()
    })
}

/// The fp16 product, which draws the most power, with the device's fastest instruction.
pub(crate) fn known_launch(case: &Case) -> Result<KnownLaunch> {
    const LAUNCH_TIME: Duration = Duration::from_millis(3);
    let tiles = entrants(case, Format::Fp16, 1)?.remove(0);
    let mut launch = tiles.launch(case)?;
    case.fit(&mut launch, LAUNCH_TIME)?;
    case.reset_outputs()?;
    case.run(&launch)?;
    let (checksums, right) = (tiles.checksums(), tiles.right(launch.trips()));
    drop(case.check("the matrix units' output", checksums, |word| {
        right[word % right.len()]
    })?);
    Ok(KnownLaunch {
        launch,
        output: checksums.into(),
        words: checksums.len(),
        right,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_turing_cards_with_matrix_units_get_their_figures() {
        for (name, has_units) in [
            ("NVIDIA GeForce GTX 1660 Ti", false),
            ("NVIDIA T400 4GB", false),
            ("Quadro T2000 with Max-Q Design", false),
            ("NVIDIA GeForce RTX 2060", true),
            ("Tesla T4", true),
            ("NVIDIA T4G", true),
        ] {
            let device = Device {
                name: name.to_owned(),
                compute_capability: Some([7, 5]),
                ..Device::default()
            };
            let outcome = require_instruction(&device, Format::Fp16);
            assert_eq!(outcome.is_ok(), has_units, "{name}");
        }
    }
}
