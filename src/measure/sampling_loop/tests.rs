//! The loop on a simulated device and clock, so that no test waits.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use super::*;
use crate::measure::CaseError;
use crate::record::{Profile, Telemetry};
use crate::stats::median;

const STANDARD: Profile = Profile::Standard;

/// A clock that moves only when the simulated device works, and a log of what the loop announced.
struct Simulation {
    origin: Instant,
    elapsed: Cell<Duration>,
    log: RefCell<Vec<String>>,
}

impl HostClock for Simulation {
    fn now(&self) -> Instant {
        self.origin + self.elapsed.get()
    }
}

impl Supervisor for Simulation {
    fn rendezvous(&self) {
        self.note("rendezvous");
    }

    fn sampling(&self, active: bool) {
        self.note(if active { "sensors on" } else { "sensors off" });
    }

    fn condition(&self) -> Telemetry {
        Telemetry::default()
    }

    fn progress(&self, _: serde_json::Value) {}
}

impl Simulation {
    fn new() -> Self {
        Self {
            origin: Instant::now(),
            elapsed: Cell::default(),
            log: RefCell::default(),
        }
    }

    fn milliseconds(&self) -> f64 {
        self.elapsed.get().as_micros() as f64 / 1e3
    }

    fn note(&self, event: &str) {
        let line = format!("{event} at {}", self.milliseconds());
        self.log.borrow_mut().push(line);
    }

    fn sampling_loop(&self, policy: SamplingPolicy) -> SamplingLoop<'_> {
        let timer = Timer {
            is_sound: true,
            overhead: Duration::from_micros(20),
        };
        SamplingLoop {
            policy,
            timer,
            host_clock: self,
            supervisor: self,
            has_run: false,
        }
    }

    /// `takes` gives the milliseconds of a launch that starts at a time, and `claims` what the
    /// driver then says that it took.
    fn run(
        &self,
        policy: SamplingPolicy,
        takes: impl Fn(f64) -> f64,
        claims: impl Fn(f64) -> Option<f64>,
    ) -> Sampled {
        let duration = |ms: f64| Duration::from_micros((ms * 1e3).round() as u64);
        let launch = |_| {
            let taken = takes(self.milliseconds());
            self.elapsed.update(|so_far| so_far + duration(taken));
            Ok(Timing {
                host: duration(taken),
                device: claims(taken).map(duration),
                commands: 1,
            })
        };
        let poison = || {
            self.note("poison");
            Ok(())
        };
        self.sampling_loop(policy).run(launch, poison).unwrap()
    }
}

fn honestly(policy: SamplingPolicy, takes: impl Fn(f64) -> f64) -> Sampled {
    Simulation::new().run(policy, takes, Some)
}

fn median_ms(sampled: &Sampled) -> f64 {
    let ms = |time: &Duration| time.as_micros() as f64 / 1e3;
    median(&Vec::from_iter(sampled.times.iter().map(ms)))
}

#[test]
fn a_steady_device_warms_up_by_time_and_stops_at_the_least_samples() {
    let simulation = Simulation::new();
    let sampled = simulation.run(SamplingPolicy::of(STANDARD), |_| 10.0, Some);
    assert_eq!((sampled.times.len(), sampled.repeats), (11, 11));
    assert_eq!((median_ms(&sampled), sampled.clock), (10.0, Clock::Device));
    let expected = "rendezvous at 0, poison at 100, sensors on at 100, sensors off at 210";
    assert_eq!(simulation.log.borrow().join(", "), expected);
}

#[test]
fn earlier_work_shortens_the_warm_up_to_no_less_than_one_launch() {
    for (earlier, poisoned) in [(60, "poison at 40"), (500, "poison at 10")] {
        let (simulation, launch) = (Simulation::new(), Duration::from_millis(10));
        let work = |_| {
            simulation.elapsed.update(|so_far| so_far + launch);
            Ok(Timing::by_host(launch))
        };
        let poison = || {
            simulation.note("poison");
            Ok(())
        };
        let sampling_loop = simulation.sampling_loop(SamplingPolicy::of(STANDARD));
        let warmed = sampling_loop.warmed(Duration::from_millis(earlier));
        warmed.run(work, poison).unwrap();
        assert_eq!(simulation.log.borrow()[1], poisoned);
    }
}

#[test]
fn a_noisy_device_uses_the_whole_budget_and_no_more() {
    let simulation = Simulation::new();
    let noisy = |now: f64| 10.0 + 3.0 * (now * 1.7).sin();
    simulation.run(SamplingPolicy::of(STANDARD), noisy, Some);
    assert!((600.0..640.0).contains(&simulation.milliseconds()));
}

#[test]
fn a_very_slow_device_still_gives_three_samples_after_one_warm_up() {
    let simulation = Simulation::new();
    let sampled = simulation.run(SamplingPolicy::of(STANDARD), |_| 60_000.0, Some);
    assert_eq!((sampled.repeats, simulation.milliseconds()), (3, 240_000.0));
}

#[test]
fn a_clock_that_rises_during_warm_up_is_not_in_the_figure() {
    let rising = |now: f64| if now < 80.0 { 40.0 } else { 10.0 };
    let sampled = honestly(SamplingPolicy::of(STANDARD), rising);
    assert_eq!(sampled.times, [Duration::from_millis(10); 11]);
}

#[test]
fn only_the_steady_policy_outlasts_a_passing_step_of_the_clock() {
    let stepping = |now: f64| if now < 300.0 { 9.925 } else { 10.0 };
    let figure = |policy| median_ms(&honestly(policy, stepping));
    assert_eq!(figure(SamplingPolicy::of(STANDARD)), 9.925);
    assert_eq!(figure(SamplingPolicy::steady(STANDARD)), 10.0);
}

#[test]
fn only_the_sustained_policy_counts_the_slow_part_of_a_power_cycle() {
    // In each second, 84 launches take 10 ms and 8 take 20 ms.
    let cycling = |now: f64| if now % 1000.0 < 840.0 { 10.0 } else { 20.0 };
    let figure = |policy| median_ms(&honestly(policy, cycling));
    assert_eq!(figure(SamplingPolicy::steady(STANDARD)), 10.0);
    assert!((figure(SamplingPolicy::sustained(STANDARD)) - 1000.0 / 92.0).abs() < 0.01);
}

#[test]
fn a_lying_timer_gives_way_to_the_host() {
    let calls = Cell::new(0);
    type Lie<'a> = &'a dyn Fn(f64) -> Option<f64>;
    let lies: [(&str, Lie); 4] = [
        ("fast", &|taken| Some(taken * 0.9)),
        ("slow", &|taken| Some(taken * 1.1)),
        ("missing", &|_| None),
        ("too long once", &|taken| {
            calls.update(|count| count + 1);
            Some(taken * if calls.get() == 15 { 2.0 } else { 1.0 })
        }),
    ];
    for (name, lie) in lies {
        let sampled = Simulation::new().run(SamplingPolicy::of(STANDARD), |_| 10.0, lie);
        let found = (sampled.clock, median_ms(&sampled));
        assert_eq!(found, (Clock::Host, 10.0), "{name}");
    }
}

#[test]
fn an_honest_timer_leaves_out_the_cost_of_launching() {
    let without_overhead = |taken| Some(taken - 0.125);
    let sampled = Simulation::new().run(SamplingPolicy::of(STANDARD), |_| 10.125, without_overhead);
    assert_eq!((sampled.clock, median_ms(&sampled)), (Clock::Device, 10.0));
}

#[test]
fn an_error_in_a_sample_leaves_no_times() {
    let wrong = CaseError::Wrong("a bit flipped".to_owned());
    let work = |phase| match phase {
        Phase::WarmUp => Ok(Timing::by_host(Duration::from_millis(1))),
        Phase::Sampling => Err(wrong.clone()),
    };
    let (simulation, policy) = (Simulation::new(), SamplingPolicy::of(Profile::Smoke));
    let outcome = simulation.sampling_loop(policy).run(work, || Ok(()));
    assert_eq!(outcome.unwrap_err(), wrong);
}
