//! The measuring harness: warm-up, racing, sampling, clocks and checking.
//!
//! A benchmark gets a [`Case`], and can only return a figure as a [`Verified`].

mod afresh;
mod axis;
mod budget;
mod case;
pub(crate) mod check;
mod checksum;
mod clock;
mod data;
mod effort;
mod endurance;
mod fingerprint;
mod fit;
mod halt;
mod laps;
mod launch;
mod ledger;
mod order;
mod race;
mod rig;
mod rounds;
mod sample;
mod verified;
mod work;

pub(crate) use axis::Axis;
pub(crate) use budget::Needs;
pub(crate) use case::Case;
pub(crate) use check::Proof;
pub(crate) use data::{Element, Stream};
pub(crate) use effort::Effort;
pub(crate) use fingerprint::Fingerprint;
pub(crate) use halt::{Halt, Result, optional};
pub(crate) use launch::Launch;
pub(crate) use ledger::SLOTS;
pub(crate) use order::Order;
pub(crate) use rig::{Rig, Supervisor};
pub(crate) use rounds::{Round, Rounds, Stopwatch};
pub(crate) use sample::Measured;
pub(crate) use verified::Verified;
pub(crate) use work::Work;
