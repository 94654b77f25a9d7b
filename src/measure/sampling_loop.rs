//! The one loop that warms work up, samples it and chooses its clock.

use std::time::Duration;

use super::host_clock::HostClock;
use super::samples::{Samples, mean};
use super::timer::{Timer, Timing};
use super::{Case, Result, SamplingPolicy, Supervisor};
use crate::record::Clock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    WarmUp,
    Sampling,
}

pub(super) struct SamplingLoop<'a> {
    policy: SamplingPolicy,
    timer: Timer,
    host_clock: &'a dyn HostClock,
    supervisor: &'a dyn Supervisor,
    has_run: bool,
}

/// What the loop found. The work's output has yet to be checked.
#[derive(Debug)]
pub(super) struct Sampled {
    /// For each sample, the time of doing the work once.
    pub(super) times: Vec<Duration>,
    pub(super) clock: Clock,
    /// Whether the driver timed any of the work, rightly or not.
    pub(super) has_event_times: bool,
    /// How often the work was done after warm-up.
    pub(super) repeats: usize,
}

impl Case<'_> {
    pub(super) fn sampling_loop(&self) -> Result<SamplingLoop<'_>> {
        Ok(SamplingLoop {
            policy: self.sampling_policy(),
            timer: self.timer()?,
            host_clock: self.host_clock,
            supervisor: self.supervisor,
            has_run: false,
        })
    }
}

impl SamplingLoop<'_> {
    /// For a device that has just been at the same work for so long.
    pub(super) fn warmed(mut self, time: Duration) -> Self {
        self.policy.warm_up = self.policy.warm_up.saturating_sub(time);
        self
    }

    /// For work that has just run once, for so long. That counts as its first warm-up.
    pub(super) fn after_first_run(mut self, time: Duration) -> Self {
        self.has_run = true;
        self.warmed(time)
    }

    /// Repeats `work`: first to warm up, at least once, and then until the policy has its samples.
    pub(super) fn run(
        &self,
        mut work: impl FnMut(Phase) -> Result<Timing>,
        after_warm_up: impl FnOnce() -> Result<()>,
    ) -> Result<Sampled> {
        self.supervisor.rendezvous();
        let began = self.host_clock.now();
        if !self.has_run {
            work(Phase::WarmUp)?;
        }
        while self.host_clock.since(began) < self.policy.warm_up {
            work(Phase::WarmUp)?;
        }
        after_warm_up()?;

        self.supervisor.sampling(true);
        let (began, mut samples, mut seconds) = (self.host_clock.now(), Samples::default(), vec![]);
        while !self.policy.is_met(&seconds, self.host_clock.since(began)) {
            let sample = samples.add(self.policy.window, || work(Phase::Sampling))?;
            seconds.push(mean(sample, |timing| self.timer.estimate(timing)).as_secs_f64());
        }
        self.supervisor.sampling(false);

        let clock = self.timer.trusted_clock(&samples.timings);
        Ok(Sampled {
            times: samples.times(clock),
            clock,
            has_event_times: samples.timings.iter().any(|timing| timing.device.is_some()),
            repeats: samples.timings.len(),
        })
    }
}

#[cfg(test)]
mod tests;
