//! Times a launch whose output is checked once, after its last sample.

use std::fmt::Debug;
use std::rc::Rc;
use std::time::Duration;

use bytemuck::Pod;

use super::sampling_loop::{Phase, Sampled};
use super::{Case, CaseError, Checked, Launch, Result, Verified};
use crate::gpu::{Buffer, Memory};

/// The most commands that wait in a queue for one sample.
const LONGEST_BATCH: usize = 127;

/// Timings whose output has yet to be checked. They reveal no rate until it is.
#[must_use]
pub(crate) struct Measured<'a> {
    case: &'a Case<'a>,
    launch: Launch,
    sampled: Sampled,
    /// The trips of each launch, if the kernel loops.
    pub(crate) trips: u32,
    /// How many whole launches ran after the outputs were reset.
    pub(crate) launches: u32,
}

impl Case<'_> {
    pub(crate) fn measure(&self, launch: Launch) -> Result<Measured<'_>> {
        self.measure_with(launch, || Ok(()))
    }

    /// Also calls `after_warm_up`, to reset an output that is not one of the case's buffers.
    pub(crate) fn measure_with(
        &self,
        mut launch: Launch,
        after_warm_up: impl FnOnce() -> Result<()>,
    ) -> Result<Measured<'_>> {
        let policy = self.sampling_policy();
        self.fit(&mut launch, policy.sample)?;

        // Warm-up also finds how many launches make a sample.
        let mut batch = 1;
        let run_batch = |phase| {
            let pieces = std::iter::repeat_n(launch.pieces(), batch).flatten();
            let timing = self.time_pieces(&launch, pieces)?;
            if phase == Phase::WarmUp && policy.batches {
                let each = timing.host / batch as u32;
                batch = (policy.sample.div_duration_f64(each) as usize).min(LONGEST_BATCH) | 1;
            }
            Ok(timing)
        };
        let reset = || self.reset_outputs().and_then(|()| after_warm_up());
        // Devices that run together wait for each other first, and so cool down.
        let warmed = match self.request.together {
            true => Duration::ZERO,
            false => launch.warmed,
        };
        let mut sampled = self.sampling_loop()?.warmed(warmed).run(run_batch, reset)?;
        self.check_trace_if_any()?;

        (sampled.times.iter_mut()).for_each(|time| *time /= batch as u32);
        Ok(Measured {
            case: self,
            trips: launch.trips(),
            launches: (sampled.repeats * batch) as u32,
            launch,
            sampled,
        })
    }
}

impl Measured<'_> {
    /// Checks that every element of `output` has exactly the bits of `expected(index)`.
    pub(crate) fn verify<T: Pod + Debug + Sync>(
        self,
        output: &Buffer<T>,
        expected: impl Fn(usize) -> T + Sync,
    ) -> Result<Verified> {
        let checked = self.case.check("the output", output, expected)?;
        self.verified_by(checked)
    }

    /// Fails unless `checked` covers each of the case's outputs that the launch was given.
    pub(crate) fn verified_by(self, checked: Checked) -> Result<Verified> {
        let is_left_out =
            |memory: &Rc<Memory>| self.case.is_output(memory) && !checked.covers(memory);
        if self.launch.memories().any(is_left_out) {
            let problem = "the benchmark left an output of its kernel unchecked";
            return Err(CaseError::Failed(problem.to_owned()));
        }
        Ok(Verified::of_launch(
            Some(checked),
            &self.launch,
            &self.sampled,
        ))
    }
}
