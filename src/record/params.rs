//! The axis values that, with a benchmark's name, identify a case.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::units::Bytes;

/// The value of each axis of a case.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub(crate) struct Params(pub(crate) BTreeMap<String, Value>);

/// A whole number, such as a size in bytes, or a word.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(untagged)]
pub(crate) enum Value {
    Count(u64),
    Text(String),
}

/// Axes of these names count bytes in every benchmark.
const BYTE_AXES: [&str; 2] = ["size", "chunk"];

impl Params {
    /// Every combination of the axes' values. The last axis changes fastest.
    pub(crate) fn sweep(axes: &[(&str, Vec<Value>)]) -> Vec<Self> {
        axes.iter()
            .fold(vec![Self::default()], |cases, (axis, values)| {
                let extended = |case: Self| {
                    values
                        .iter()
                        .map(move |value| case.clone().with(axis, value.clone()))
                };
                cases.into_iter().flat_map(extended).collect()
            })
    }

    pub(crate) fn with(mut self, axis: &str, value: impl Into<Value>) -> Self {
        self.0.insert(axis.to_owned(), value.into());
        self
    }

    /// The values of some axes.
    pub(crate) fn only(&self, axes: &[String]) -> Self {
        let mut kept = self.clone();
        kept.0.retain(|axis, _| axes.contains(axis));
        kept
    }

    pub(crate) fn count(&self, axis: &str) -> Option<u64> {
        match self.0.get(axis)? {
            Value::Count(count) => Some(*count),
            Value::Text(_) => None,
        }
    }

    pub(crate) fn text(&self, axis: &str) -> Option<&str> {
        match self.0.get(axis)? {
            Value::Count(_) => None,
            Value::Text(text) => Some(text),
        }
    }

    /// Each axis as `--set` takes it, such as `size=64MiB`.
    pub(crate) fn settings(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .map(|(axis, value)| format!("{axis}={}", value.formatted_for(axis)))
    }
}

impl fmt::Display for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.settings().collect::<Vec<_>>().join(" "))
    }
}

impl Value {
    /// The value as a user would type it for `axis`.
    pub(crate) fn formatted_for(&self, axis: &str) -> String {
        match self {
            Self::Count(count) if BYTE_AXES.contains(&axis) => Bytes(*count).exact(),
            Self::Count(count) => count.to_string(),
            Self::Text(text) => text.clone(),
        }
    }
}

/// A count in plain digits, whatever its axis.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.formatted_for(""))
    }
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<Bytes> for Value {
    fn from(size: Bytes) -> Self {
        Self::Count(size.0)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}
