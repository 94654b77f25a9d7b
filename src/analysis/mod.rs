//! Pure functions of records.

pub(crate) mod advice;
pub(crate) mod assess;
pub(crate) mod caches;
pub(crate) mod compare;
pub(crate) mod expect;
pub(crate) mod fleet;
pub(crate) mod health;
pub(crate) mod ranking;
pub(crate) mod roofline;
mod thresholds;
pub(crate) mod tuning;
pub(crate) mod usual;
