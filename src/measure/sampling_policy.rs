//! How long to warm up, and when to stop sampling.

use std::time::Duration;

use super::samples::Window;
use crate::record::Profile;
use crate::stats;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SamplingPolicy {
    pub(super) warm_up: Duration,
    /// How long one sample should take. Short launches are batched, and loops lengthened, to it.
    pub(super) sample: Duration,
    pub(super) window: Window,
    pub(super) budget: Duration,
    least_samples: usize,
    most_samples: usize,
    /// Whether a tight interval ends the sampling before the budget does.
    pub(super) stops_early: bool,
    pub(super) batches: bool,
    /// The time of the best rival so far, in a search.
    to_beat: Option<Duration>,
}

/// Sampling ends once the median's interval is this close to it, either way.
const TIGHT: f64 = 0.002;
/// Even when each sample overruns the whole budget.
const FEWEST_SAMPLES: usize = 3;
/// Work has lost if even its fastest sample took so many times a rival's time.
const HOPELESS: f64 = 1.3;
/// The same for its first samples, if they are also longer than a passing disturbance.
const HOPELESS_AT_ONCE: f64 = 3.0;
const HICCUP: Duration = Duration::from_millis(2);

impl SamplingPolicy {
    fn timed(warm_up: u64, sample: u64, budget: u64, least_samples: usize) -> Self {
        Self {
            warm_up: Duration::from_millis(warm_up),
            sample: Duration::from_millis(sample),
            window: Window::default(),
            budget: Duration::from_millis(budget),
            least_samples,
            most_samples: 201,
            stops_early: true,
            batches: true,
            to_beat: None,
        }
    }

    pub(crate) fn of(profile: Profile) -> Self {
        match profile {
            Profile::Smoke => Self::timed(0, 1, 0, FEWEST_SAMPLES),
            Profile::Standard => Self::timed(100, 10, 500, 11),
            Profile::Full => Self::timed(300, 20, 2000, 21),
        }
    }

    /// For one of the many points of a curve.
    pub(crate) fn brief(profile: Profile) -> Self {
        match profile {
            Profile::Smoke => Self::of(profile),
            Profile::Standard => Self::timed(10, 4, 80, 7),
            Profile::Full => Self::timed(30, 10, 300, 11),
        }
    }

    /// For a kernel that is bound by the core clock. After the load changes, an H100 can hold that
    /// clock 0.75% off for a fifth of a second, and so give samples that agree and yet mislead.
    pub(crate) fn steady(profile: Profile) -> Self {
        Self {
            stops_early: false,
            ..Self::of(profile)
        }
    }

    /// For a kernel that is bound by the power limit. An H100 meets that on average over a second,
    /// and swings its clock by up to a sixth within it, so only a whole second gives a true rate.
    pub(crate) fn sustained(profile: Profile) -> Self {
        let length = Duration::from_secs(1);
        let (count, stride) = match profile {
            Profile::Smoke => return Self::of(profile),
            // Its first second is within 0.6% of the next two.
            Profile::Standard => (FEWEST_SAMPLES, length / 16),
            Profile::Full => (7, length),
        };
        Self {
            window: Window { length, stride },
            ..Self::of(profile).exactly(count)
        }
    }

    /// Exactly `count` samples of one launch or round each, after the usual warm-up.
    pub(crate) fn exactly(self, count: usize) -> Self {
        Self {
            least_samples: count,
            most_samples: count,
            batches: false,
            ..self
        }
    }

    /// Another warm-up time. One launch or round always comes first.
    pub(crate) fn warming(self, warm_up: Duration) -> Self {
        Self { warm_up, ..self }
    }

    /// For one of the many cases of a search. It gives up on work that is clearly slower than `to_beat`.
    pub(crate) fn in_search(profile: Profile, to_beat: Option<Duration>) -> Self {
        Self {
            to_beat,
            most_samples: 31,
            ..Self::brief(profile)
        }
    }

    pub(super) fn is_beaten(&self, seconds: &[f64]) -> bool {
        let Some(rival) = self.to_beat else {
            return false;
        };
        let bar = match seconds.len() {
            0 => return false,
            1..FEWEST_SAMPLES => (rival.as_secs_f64() * HOPELESS_AT_ONCE).max(HICCUP.as_secs_f64()),
            _ => rival.as_secs_f64() * HOPELESS,
        };
        seconds.iter().all(|&own| own > bar)
    }

    /// Whether these sample times, which took `spent` in all, are enough.
    pub(super) fn is_met(&self, seconds: &[f64], spent: Duration) -> bool {
        let count = seconds.len();
        if self.is_beaten(seconds) {
            return true;
        }
        if self.least_samples == self.most_samples || count >= self.most_samples {
            return count >= self.most_samples;
        }
        // An odd count makes the median a real sample, and keeps every bit of an accumulated sum.
        if count.is_multiple_of(2) || count < FEWEST_SAMPLES {
            return false;
        }
        if count < self.least_samples {
            return spent >= 4 * self.budget;
        }
        let (low, high) = stats::median_interval(seconds);
        spent >= self.budget || (self.stops_early && high - low <= 2.0 * TIGHT * low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOON: Duration = Duration::from_millis(50);

    #[test]
    fn steady_samples_stop_early_and_noisy_ones_use_the_budget() {
        let policy = SamplingPolicy::of(Profile::Standard);
        assert!(!policy.is_met(&[1.0; 9], SOON));
        assert!(policy.is_met(&[1.0; 11], SOON));
        let noisy: Vec<f64> = (1..=11).map(f64::from).collect();
        assert!(!policy.is_met(&noisy, SOON));
        assert!(policy.is_met(&noisy, policy.budget));
    }

    #[test]
    fn samples_that_follow_the_clock_outlast_a_passing_change_of_it() {
        let policy = SamplingPolicy::steady(Profile::Standard);
        assert!(!policy.is_met(&[1.0; 41], Duration::from_millis(410)));
        assert!(policy.is_met(&[1.0; 51], policy.budget));
    }

    #[test]
    fn only_work_that_has_clearly_lost_is_given_up() {
        let policy = SamplingPolicy::in_search(Profile::Standard, Some(Duration::from_secs(1)));
        assert!(policy.is_met(&[3.1], SOON) && policy.is_met(&[1.4, 2.0, 1.5], SOON));
        for seconds in [&[][..], &[2.9], &[2.9, 2.9], &[2.0, 1.2, 2.0]] {
            assert!(!policy.is_met(seconds, SOON), "{seconds:?}");
        }
        let brief = SamplingPolicy::in_search(Profile::Standard, Some(Duration::from_micros(10)));
        assert!(!brief.is_met(&[1e-3], SOON) && brief.is_met(&[1e-3; 3], SOON));
    }

    #[test]
    fn an_exact_count_ignores_the_budget() {
        let policy = SamplingPolicy::of(Profile::Smoke).exactly(4);
        assert!(!policy.is_met(&[1.0; 3], Duration::MAX));
        assert!(policy.is_met(&[1.0; 4], SOON));
    }
}
