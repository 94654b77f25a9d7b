//! Empties a device's caches.

use super::{Case, Result};
use crate::datasheet::possible_cache;
use crate::gpu::Buffer;

/// So much other data that, once it is read, the caches hold nothing else.
pub(crate) struct CacheFiller(Buffer<u32>);

impl CacheFiller {
    pub(crate) fn new(case: &Case) -> Result<Self> {
        let size = possible_cache(case.device()) * 2;
        Ok(Self(case.random(size.count::<u32>())?.buffer))
    }

    /// It only reads, since changed lines would be written back during the next launch.
    pub(crate) fn fill_caches(&self, case: &Case) -> Result<()> {
        case.block_sums(&self.0).map(drop)
    }
}
