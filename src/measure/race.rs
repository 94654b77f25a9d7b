//! Times several variants of a kernel briefly, and keeps the fastest.

use std::time::Duration;

use super::{Case, CaseError, Launch, Result};
use crate::record::Profile;

/// For kernel authors: `show` prints the ranking, and a number runs only that entrant.
const CONTROL: &str = "GPUGAUGE_RACE";
const HEATS: usize = 5;

struct Entrant<V> {
    variant: V,
    launch: Launch,
    rates: Rates,
}

/// An entrant's best rate in each of its heats, highest first.
#[derive(Default)]
struct Rates(Vec<f64>);

impl Rates {
    fn add(&mut self, rate: f64) {
        self.0.push(rate);
        self.0.sort_by(|a, b| b.total_cmp(a));
    }

    fn best(&self) -> f64 {
        self.0.first().copied().unwrap_or_default()
    }

    /// Other work only ever slows a heat, but a passing step of the clock can speed one up.
    fn second_best(&self) -> f64 {
        self.0.get(1).copied().unwrap_or_default()
    }
}

impl Case<'_> {
    /// Gives the fastest variant and its launch, which has yet to be measured and checked.
    ///
    /// A variant that is skipped drops out. The smoke profile takes the first that does not.
    pub(crate) fn race<V>(
        &self,
        variants: impl IntoIterator<Item = V>,
        prepare: impl Fn(&V) -> Result<Launch>,
    ) -> Result<(V, Launch)> {
        let control = std::env::var(CONTROL).unwrap_or_default();
        let only = control.parse::<usize>().ok();
        let heat = self.sampling_policy().sample / 2;
        let mut entrants = Vec::new();
        let mut first_skip = None;
        for variant in variants.into_iter().skip(only.unwrap_or(0)) {
            let ready = prepare(&variant)
                .and_then(|mut launch| self.fit(&mut launch, heat).map(|()| launch));
            match ready {
                Ok(launch) if only.is_some() || self.profile() == Profile::Smoke => {
                    return Ok((variant, launch));
                }
                Ok(launch) => entrants.push(Entrant {
                    variant,
                    launch,
                    rates: Rates::default(),
                }),
                Err(CaseError::Skipped(reason)) => {
                    if !control.is_empty() {
                        eprintln!("{}: an entrant drops out: {reason}", self.request.benchmark);
                    }
                    first_skip.get_or_insert(CaseError::Skipped(reason));
                }
                Err(error) => return Err(error),
            }
        }
        if entrants.len() > 1 {
            self.run_heats(&mut entrants, heat, control == "show")?;
        }
        let none_left = || {
            first_skip.unwrap_or(CaseError::Skipped(
                "no kernel variant is left to run".to_owned(),
            ))
        };
        let winner = entrants.into_iter().next().ok_or_else(none_left)?;
        Ok((winner.variant, winner.launch))
    }

    /// Sorts the entrants, fastest first. They take turns, so that a drifting clock favours none.
    fn run_heats<V>(&self, entrants: &mut [Entrant<V>], heat: Duration, show: bool) -> Result<()> {
        let (timer, mut in_all) = (self.timer()?, Duration::ZERO);
        for round in 0..HEATS {
            let leading = entrants.iter().map(|e| e.rates.best()).fold(0.0, f64::max);
            let in_reach =
                |entrant: &&mut Entrant<V>| round < 2 || entrant.rates.best() >= 0.8 * leading;
            for entrant in entrants.iter_mut().filter(in_reach) {
                let (launch, mut spent, mut best) = (&entrant.launch, Duration::ZERO, 0.0_f64);
                // One launch that was fitted to the heat is enough, though it may fall a quarter short.
                while spent < heat * 3 / 4 {
                    let timing = self.time_pieces(launch, launch.pieces())?;
                    best = best.max(launch.work().per_second(timer.estimate(timing)));
                    spent += timing.host;
                }
                entrant.rates.add(best);
                in_all += spent;
            }
        }
        entrants.sort_by(|a, b| b.rates.second_best().total_cmp(&a.rates.second_best()));
        entrants[0].launch.warmed = in_all;
        for entrant in entrants.iter().filter(|_| show) {
            let share = 100.0 * entrant.rates.second_best() / entrants[0].rates.second_best();
            let (benchmark, params) = (&self.request.benchmark, &self.request.params);
            let name = entrant.launch.variant.as_deref().unwrap_or_default();
            eprintln!(
                "{benchmark} {params}: {share:6.2}% {name}, groups of {:?}",
                entrant.launch.shape.group()
            );
        }
        self.check_trace_if_any()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standing(heats: [f64; HEATS]) -> f64 {
        let mut rates = Rates::default();
        heats.into_iter().for_each(|rate| rates.add(rate));
        rates.second_best()
    }

    #[test]
    fn neither_one_lucky_heat_nor_three_disturbed_ones_decide() {
        let lucky = standing([98.0, 98.0, 101.0, 98.0, 98.0]);
        let disturbed = standing([60.0, 100.0, 70.0, 80.0, 100.0]);
        assert!(disturbed > lucky);
    }
}
