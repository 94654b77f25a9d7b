//! Checked work that loads matrix units, arithmetic and memory, in turns with the screen, for as
//! long as the user likes.

mod arithmetic;
mod error_tally;
mod heavy;
mod loads;
mod memory;
mod multiply_add;
mod schedule;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::downsample::Downsampled;
use crate::gpu::Kernel;
use crate::measure::{Axis, Case, CaseError, Result, Slice, Verified};
use crate::record::{ScreenedPart, SoakSample};
use crate::suite::compute::tensor;
use crate::suite::screen::{self, Screen};
use crate::suite::{Benchmark, Bound, LimitRule, Operation};
use arithmetic::Arithmetic;
pub(crate) use heavy::MATRIX_UNITS;
use loads::{Done, Loads};

pub(crate) const SOAK: Benchmark = Benchmark::new(
    "soak",
    "Soak",
    "Checked matrix products, arithmetic and memory patterns, for a long time",
    Bound::Power,
    &[SIZE],
    soak,
)
.with_method(2)
// The vendor's library runs only through CUDA.
.better_through_cuda_if(|device, _| tensor::needs_tcgen05(device) && device.has_cuda_compiler())
.with_limit(|_| LimitRule::multiply_adds(Operation::Fp32));

pub(crate) const SIZE: Axis = Axis::size("size", "Bytes of device memory to test", "1GiB");
/// The further figure that is the memory test's rate.
pub(crate) const MEMORY: &str = "memory";
/// The fact that says how long the load ran.
pub(crate) const SOAKED_FOR: &str = "soaked for";

/// The fact that says how many times every word of the memory under test was checked.
pub(crate) const MEMORY_PASSES: &str = "memory passes";
/// The parameter that a soak has if its load is not steady.
pub(crate) const LOAD: &str = "load";

/// The time between two points of the course.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// The rounds of each part of the screen that the host checks. They have operands of all magnitudes, near one, and subnormal.
const HOST_ROUNDS: u64 = 4;
/// After so many, the screen gives up: each hang costs a whole deadline.
const MOST_BROKEN_PARTS: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub(crate) duration: Duration,
    pub(crate) stops_on_error: bool,
    pub(crate) shape: LoadShape,
    /// The parts of the screen that ended an earlier try, and so are left out.
    pub(crate) broken_parts: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum LoadShape {
    /// Full power throughout
    #[default]
    Steady,
    /// Between idle and full power, one to five times a second, on all cards together. It can trip a weak power supply
    Pulse,
}

/// What a soak reports as it goes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum News {
    /// The part of the screen that now runs for the first time. None once all have.
    Trying(Option<String>),
    Heartbeat(Heartbeat),
}

/// It comes about once a second.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heartbeat {
    pub(crate) moment: SoakSample,
    /// All that has gone wrong so far.
    pub(crate) trouble: Option<String>,
    pub(crate) screen: Vec<ScreenedPart>,
    pub(crate) memory_passes: usize,
}

fn kernel(case: &Case, name: &str) -> Result<Kernel> {
    kernel_with(case, name, "")
}

fn kernel_with(case: &Case, name: &str, options: &str) -> Result<Kernel> {
    let (width, seeds) = (arithmetic::width(case), arithmetic::SEEDS);
    let options = format!("-DWIDTH={width} -DSEEDS={seeds} {options}");
    case.kernel(include_str!("soak.cl"), name, &options)
}

/// The command hears of each part before it first runs, and so knows which one crashed or hung.
fn prepare_screen<'a>(case: &'a Case, settings: &Settings) -> Result<Screen<'a>> {
    let mut screen = Screen::new(case);
    for part in screen::parts() {
        let name = part.name().to_owned();
        if settings.broken_parts.contains(&name) {
            continue;
        }
        if settings.broken_parts.len() >= MOST_BROKEN_PARTS {
            screen.leave_out(part, "too many other parts broke");
        } else {
            case.report_progress(&News::Trying(Some(name)));
            screen.add(part, HOST_ROUNDS)?;
        }
    }
    case.report_progress(&News::Trying(None));
    Ok(screen)
}

fn soak(case: &Case) -> Result<Verified> {
    // Before the other loads take their time to get ready.
    case.require(crate::measure::Needs::filling(case.size(&SIZE)))?;
    let settings: Settings = case.input()?.unwrap_or_default();
    // First, so that a driver that runs nothing at all is not put down to a part of the screen.
    let arithmetic = Arithmetic::new(case)?;
    let screen = prepare_screen(case, &settings)?;
    let so_far = screen.outcome();
    let mut loads = match Loads::new(case, arithmetic, screen, settings.shape) {
        Err(wrong @ CaseError::Wrong(_)) => {
            return Ok(Verified::ending_in(wrong).with_screen(so_far));
        }
        loads => loads?,
    };

    let (run, mut course) = (case.begin_long_run()?, Downsampled::default());
    loop {
        // The last stretch ends on time, unless the memory has still to be gone through.
        let left = settings.duration.checked_sub(run.elapsed());
        let done = loads.run_for(&run, HEARTBEAT.min(left.unwrap_or(settings.duration)))?;
        case.check_trace()?;
        course.push(done);

        let (sensors, screen) = (run.condition(), loads.screen.outcome());
        let (errors, trouble) = loads.errors(&sensors, &screen);
        let rate = |slice: Slice| (errors == 0).then(|| slice.rate());
        let memory_passes = loads.memory.passes();
        case.report_progress(&News::Heartbeat(Heartbeat {
            moment: SoakSample {
                seconds: run.elapsed().as_secs_f64(),
                gigaflops: rate(done.arithmetic),
                gigabytes_per_second: rate(done.memory),
                matrix_gigaflops: done.heavy.and_then(rate),
                celsius: sensors.celsius,
                watts: sensors.watts,
                core_mhz: sensors.core_mhz,
                throttles: sensors.throttles,
                errors,
            },
            trouble: trouble.clone(),
            screen,
            memory_passes,
        }));

        let is_over = run.elapsed() >= settings.duration && memory_passes > 0;
        match trouble {
            Some(trouble) if is_over || settings.stops_on_error => {
                return Err(CaseError::Wrong(trouble));
            }
            None if is_over => break,
            _ => {}
        }
    }

    let slices = |of: fn(&Done) -> Option<Slice>| course.items().iter().filter_map(of).collect();
    let heavy = (loads.heavy.load.iter()).map(|heavy| (heavy.name, slices(|done| done.heavy)));
    let further = heavy.chain([(MEMORY, slices(|done| Some(done.memory)))]);
    let main = slices(|done| Some(done.arithmetic));
    let verified = run
        .conclude(loads.memory.spot_check()?, main, further)
        .with_fact("multiply-add", loads.arithmetic.form);
    Ok(
        (loads.heavy.warning.into_iter()).fold(verified, |verified, (code, text)| {
            verified.with_warning(code, text)
        }),
    )
}
