//! How seriously each kind of warning is to be taken.

use crate::record::{CaseResult, Cause, WarningCode};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    /// A doubt about how precise the figure is.
    Mild,
    /// Something is wrong with the card or the figure. A finding of this cause would say the same.
    Grave(Option<Cause>),
}

impl Severity {
    pub(crate) fn of(code: WarningCode) -> Self {
        Self::Grave(Some(match code {
            WarningCode::AboveLimit => return Self::Grave(None),
            WarningCode::Ecc => Cause::Ecc,
            WarningCode::Shared => Cause::Shared,
            WarningCode::PowerBrake => Cause::PowerBrake,
            WarningCode::Heat => Cause::Heat,
            WarningCode::PowerLimit => Cause::PowerLimit,
            WarningCode::CoreClock => Cause::CoreClock,
            WarningCode::Link => Cause::Link,
            _ => return Self::Mild,
        }))
    }
}

/// The warnings that cast doubt on a figure, and so are shown beside it. One about a load stands
/// beside the card's verdict instead.
pub(crate) fn doubts(result: &CaseResult) -> impl Iterator<Item = (WarningCode, &str)> {
    use WarningCode::{BrokenLoad, PartialLoad, UsualPowerLimit};
    (result.coded_warnings())
        .filter(|(code, _)| !matches!(code, UsualPowerLimit | PartialLoad | BrokenLoad))
}
