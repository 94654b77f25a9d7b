//! How a kernel reads an image. A spec uses these same words.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sampler {
    pub(crate) coordinates: Coordinates,
    pub(crate) outside: Outside,
    pub(crate) filter: Filter,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Coordinates {
    #[default]
    Pixels,
    /// From 0 to 1.
    Normalized,
}

/// What a read beyond the image gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outside {
    #[default]
    Edge,
    Zero,
    Repeat,
    Mirror,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Filter {
    #[default]
    Nearest,
    Linear,
}
