//! What a timed piece of work amounts to.

use std::time::Duration;

use crate::record::Unit;
use crate::units::Bytes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Work {
    amount: f64,
    pub(super) unit: Unit,
}

impl Work {
    const fn new(amount: f64, unit: Unit) -> Self {
        Self { amount, unit }
    }

    /// Bytes that the kernel asks to read plus bytes that it asks to write.
    pub(crate) fn bytes(size: Bytes) -> Self {
        Self::new(size.0 as f64, Unit::GigabytesPerSecond)
    }

    /// Floating-point operations. A multiply-add is two.
    pub(crate) fn flops(count: u64) -> Self {
        Self::new(count as f64, Unit::Gigaflops)
    }

    pub(crate) fn ops(count: u64) -> Self {
        Self::new(count as f64, Unit::Gigaops)
    }

    pub(crate) fn elements(count: u64) -> Self {
        Self::new(count as f64, Unit::GigaelementsPerSecond)
    }

    /// Steps in a row, reported as the nanoseconds that each takes.
    pub(crate) fn steps_in_ns(count: u64) -> Self {
        Self::new(count as f64, Unit::Nanoseconds)
    }

    /// Steps in a row, reported as the microseconds that each takes.
    pub(crate) fn steps_in_us(count: u64) -> Self {
        Self::new(count as f64, Unit::Microseconds)
    }

    pub(super) fn plus(self, more: Self) -> Self {
        Self::new(self.amount + more.amount, self.unit)
    }

    pub(super) fn times(self, factor: u32) -> Self {
        Self::new(self.amount * f64::from(factor), self.unit)
    }

    pub(super) fn per_second(self, elapsed: Duration) -> f64 {
        self.amount / elapsed.as_secs_f64().max(1e-9)
    }

    /// How long the work takes if it has this figure.
    pub(crate) fn time_at(self, figure: f64) -> Duration {
        let ratio = self.figure(Duration::from_secs(1)) / figure;
        let is_rate = self.unit.higher_is_better();
        Duration::try_from_secs_f64(if is_rate { ratio } else { ratio.recip() })
            .unwrap_or(Duration::MAX)
    }

    /// The figure, in this work's unit, for doing it in `elapsed`.
    pub(crate) fn figure(self, elapsed: Duration) -> f64 {
        let rate = self.per_second(elapsed);
        match self.unit {
            Unit::Nanoseconds => 1e9 / rate,
            Unit::Microseconds => 1e6 / rate,
            _ => rate / 1e9,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_decimal() {
        let time = Duration::from_millis(500);
        assert_eq!(Work::bytes(Bytes(3_000_000_000)).figure(time), 6.0);
        assert_eq!(Work::flops(1_000_000).times(1000).figure(time), 2.0);
        assert_eq!(Work::steps_in_us(1000).figure(time), 500.0);
        assert_eq!(Work::steps_in_ns(1_000_000).figure(time), 500.0);
        assert_eq!(Work::bytes(Bytes(3_000_000_000)).time_at(6.0), time);
        assert_eq!(Work::steps_in_us(1000).time_at(500.0), time);
    }
}
