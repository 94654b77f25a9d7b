//! Doubts about a figure. Each has a text for people, and a code for programs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CaseResult;

/// What a warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum WarningCode {
    /// The figure is above its theoretical limit.
    AboveLimit,
    /// Memory had errors that ECC could not correct.
    Ecc,
    /// Memory had errors that ECC corrected.
    CorrectedErrors,
    /// Another process kept the device busy.
    Shared,
    /// Another process had the device open, and the driver does not say whether it was busy.
    OtherProcess,
    /// A protective circuit cut the clock.
    PowerBrake,
    /// Heat lowered the clock.
    Heat,
    /// The power limit lowered the clock more than it does a healthy card's.
    PowerLimit,
    /// Some power limit lowered the clock, which by itself is no doubt. Only the earliest records have it.
    UsualPowerLimit,
    /// A setting or a fault holds the clock down.
    CoreClock,
    /// PCIe is narrower or slower than it should be.
    Link,
    /// The host's memory may be on another NUMA node than the device.
    FarMemory,
    /// The device computes on the host's processor.
    Software,
    /// The samples scatter widely.
    Noisy,
    /// A default size shrank to fit the free memory.
    Shrunk,
    /// The driver's event times were unusable, so the host's clock timed the figure.
    HostClock,
    /// A cache may have served part of the data.
    Cached,
    /// The device may be faster than gpugauge's kernel shows.
    LowerBound,
    /// A soak lacked its heaviest load, so the card was not at full power.
    PartialLoad,
    /// The same, because that load was wrong or failed. Either it or the card is at fault.
    BrokenLoad,
    /// A pipeline's share lay outside 0% to 100%.
    Overlap,
    /// Nothing checked the output of a user's kernel.
    Unchecked,
    /// The data or the tolerance of a user's kernel would let some wrong kernels pass.
    WeakCheck,
    /// Anything else, such as a code of a later release.
    #[serde(other)]
    Other,
}

impl CaseResult {
    /// The text should name a cause and a remedy.
    pub(crate) fn warn(&mut self, code: WarningCode, text: impl ToString) {
        self.warning_codes.push(code);
        self.warnings.push(text.to_string());
    }

    pub(crate) fn coded_warnings(&self) -> impl Iterator<Item = (WarningCode, &str)> {
        let texts = self.warnings.iter().map(String::as_str);
        self.warning_codes.iter().copied().zip(texts)
    }

    pub(crate) fn retain_warnings(&mut self, is_kept: impl Fn(WarningCode) -> bool) {
        let codes = std::mem::take(&mut self.warning_codes).into_iter();
        let all = codes.zip(std::mem::take(&mut self.warnings));
        (self.warning_codes, self.warnings) = all.filter(|&(code, _)| is_kept(code)).unzip();
    }
}
