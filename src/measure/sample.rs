//! Warms a launch up and samples it.

use std::fmt::Debug;
use std::time::{Duration, Instant};

use bytemuck::Pod;

use super::clock::{DISAGREEMENT, Lap};
use super::{Case, Launch, Proof, Result, Verified, Work};
use crate::opencl::Buffer;
use crate::record::{Clock, Details};

/// The most commands that wait in a queue for one sample.
const LONGEST_BATCH: usize = 127;

/// One or more laps in a row, each of the same launches.
struct Sample(Vec<Lap>);

impl Sample {
    fn spanning(span: Duration, mut lap: impl FnMut() -> Result<Lap>) -> Result<Self> {
        let (mut laps, mut spent) = (Vec::new(), Duration::ZERO);
        while laps.is_empty() || spent < span {
            let lap = lap()?;
            spent += lap.host;
            laps.push(lap);
        }
        Ok(Self(laps))
    }

    fn mean(&self, time: impl Fn(Lap) -> Duration) -> Duration {
        self.0.iter().copied().map(time).sum::<Duration>() / self.0.len() as u32
    }
}

/// Timings whose output has yet to be checked. They reveal no rate until it is.
#[must_use]
pub(crate) struct Measured<'a> {
    case: &'a Case<'a>,
    work: Work,
    times: Vec<Duration>,
    details: Details,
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
        let (effort, timer) = (self.effort(), self.timer()?);
        self.fit(&mut launch, effort.sample)?;
        let batch_of = |count: usize| {
            self.lap(
                &launch,
                std::iter::repeat_n(launch.pieces(), count).flatten(),
            )
        };

        self.supervisor.rendezvous();
        let (began, mut batch) = (Instant::now(), 1);
        loop {
            let each = batch_of(batch)?.host / batch as u32;
            if effort.batches {
                batch = (effort.sample.div_duration_f64(each) as usize).min(LONGEST_BATCH) | 1;
            }
            if began.elapsed() >= effort.warm_up {
                break;
            }
        }
        self.reset_outputs()?;
        after_warm_up()?;

        self.supervisor.sampling(true);
        let (began, mut samples, mut seconds) = (Instant::now(), Vec::new(), Vec::new());
        while !effort.is_met(&seconds, began.elapsed()) {
            let sample = Sample::spanning(effort.span, || batch_of(batch))?;
            seconds.push(sample.mean(|lap| timer.estimate(lap)).as_secs_f64());
            samples.push(sample);
        }
        self.supervisor.sampling(false);
        self.audit_if_traced()?;

        let laps: Vec<Lap> = samples.iter().flat_map(|it| &it.0).copied().collect();
        let by_device = timer.confirms(&laps);
        let time = |lap: Lap| lap.device.filter(|_| by_device).unwrap_or(lap.host) / batch as u32;
        Ok(Measured {
            case: self,
            work: launch.work(),
            times: samples.iter().map(|sample| sample.mean(time)).collect(),
            details: Details {
                clock: Some(if by_device {
                    Clock::Device
                } else {
                    Clock::Host
                }),
                ..launch.details()
            },
            trips: launch.trips(),
            launches: (laps.len() * batch) as u32,
        })
    }
}

impl Launch {
    pub(super) fn details(&self) -> Details {
        let widen = |sides: &[usize]| sides.iter().map(|&side| side as u64).collect();
        Details {
            variant: self.variant.clone(),
            global: widen(&self.shape.global()),
            group: widen(self.shape.group()),
            ..Details::default()
        }
    }
}

impl Measured<'_> {
    /// Checks that every element of `output` has exactly the bits of `expected(index)`.
    pub(crate) fn verify<T: Pod + Debug + Sync>(
        self,
        output: &Buffer<T>,
        expected: impl Fn(usize) -> T + Sync,
    ) -> Result<Verified> {
        let proof = self.case.check("the output", output, expected)?;
        Ok(self.proved_by(proof))
    }

    pub(crate) fn proved_by(mut self, proof: Proof) -> Verified {
        let by_host = self.details.clock == Some(Clock::Host);
        self.details.samples = self
            .times
            .iter()
            .map(|&time| self.work.figure(time))
            .collect();
        let verified = Verified::sampled(Some(proof), self.work.unit, self.details, &self.times);
        if by_host {
            verified.with_warning(DISAGREEMENT)
        } else {
            verified
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A device that is throttled to half its speed in every fourth lap.
    fn sample(span: Duration) -> Sample {
        let mut times = [8, 8, 8, 16].map(Duration::from_millis).into_iter().cycle();
        let lap = || {
            Ok(Lap {
                host: times.next().unwrap(),
                device: None,
                commands: 1,
            })
        };
        Sample::spanning(span, lap).unwrap()
    }

    #[test]
    fn a_long_sample_counts_its_slow_laps_too() {
        let sample = sample(Duration::from_secs(1));
        assert_eq!(sample.0.len(), 100);
        assert_eq!(sample.mean(|lap| lap.host), Duration::from_millis(10));
    }

    #[test]
    fn without_a_span_a_sample_is_one_lap() {
        assert_eq!(sample(Duration::ZERO).0.len(), 1);
    }
}
