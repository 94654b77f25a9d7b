//! Checksums that the host works out once, for a buffer that is checked again and again.

use rayon::prelude::*;

use super::checksum::{BLOCK, block_sum};
use super::data::LARGE;
use super::{Case, Checked, Result};
use crate::gpu::Buffer;

#[derive(Debug, PartialEq)]
pub(crate) struct Fingerprint(Vec<u32>);

impl Fingerprint {
    pub(crate) fn of(content: &[u64]) -> Self {
        let sum = |block: &[u64]| block_sum(0..block.len(), |index| block[index]);
        Self(content.par_chunks(BLOCK.count::<u64>()).map(sum).collect())
    }
}

impl Case<'_> {
    /// Some if the buffer holds the content that `wanted` was made from.
    pub(crate) fn recognize(
        &self,
        buffer: &Buffer<u64>,
        wanted: &Fingerprint,
    ) -> Result<Option<Checked>> {
        let actual = if buffer.size() < LARGE {
            self.read(buffer)?.reduce(|words| Fingerprint::of(words).0)
        } else {
            self.block_sums(buffer)?
        };
        if actual.len() != wanted.0.len() {
            return Ok(None);
        }
        Ok(actual.check("the checksums", |block| wanted.0[block]).ok())
    }
}
