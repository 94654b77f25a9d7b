//! The wrong words that a kernel finds by itself, so that only they travel to the host.

use crate::gpu::Buffer;
use crate::measure::{Case, CaseError, Result};

/// `LISTED` in `soak.cl`.
const LISTED: usize = 8;
/// A count, the wrong bits, and four words for each listed error.
const WORDS: usize = 2 + 4 * LISTED;

pub(super) struct ErrorTally {
    pub(super) buffer: Buffer<u32>,
    test: &'static str,
    /// Spells the place and the index that the kernel gives.
    locate: fn(u32, u32) -> String,
    count: u64,
    bits: u32,
    first: Vec<String>,
}

impl ErrorTally {
    pub(super) fn new(
        case: &Case,
        test: &'static str,
        locate: fn(u32, u32) -> String,
    ) -> Result<Self> {
        let buffer = case.upload(&[0; WORDS])?;
        Ok(Self {
            buffer,
            test,
            locate,
            count: 0,
            bits: 0,
            first: Vec::new(),
        })
    }

    /// Waits for the queue, and empties the device's tally.
    pub(super) fn drain(&self, case: &Case) -> Result<Vec<u32>> {
        let words = case.queue().read(&self.buffer)?;
        if words[0] != 0 {
            case.queue().write(&self.buffer, 0, &[0; WORDS])?;
        }
        Ok(words)
    }

    /// The device checks itself, so it must first show that it finds errors that were planted.
    pub(super) fn expect_planted(&self, case: &Case, planted: usize) -> Result<()> {
        let (test, found) = (self.test, self.drain(case)?[0] as usize);
        if found >= planted {
            return Ok(());
        }
        case.check_trace()?;
        Err(CaseError::Wrong(format!(
            "{test}: the device found {found} of {planted} planted errors"
        )))
    }

    /// Waits for the queue, and takes in what its kernels found.
    pub(super) fn collect(&mut self, case: &Case) -> Result<()> {
        let words = self.drain(case)?;
        self.count += u64::from(words[0]);
        self.bits |= words[1];
        let room = (LISTED - self.first.len()).min(words[0] as usize);
        for &[place, index, expected, actual] in words[2..].as_chunks().0.iter().take(room) {
            let (place, bits) = ((self.locate)(place, index), expected ^ actual);
            self.first.push(format!(
                "\nat {place}: expected {expected:#010x}, got {actual:#010x}, differing bits {bits:#010x}"
            ));
        }
        Ok(())
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn summary(&self) -> Option<String> {
        let Self {
            test, count, bits, ..
        } = self;
        let first = self.first.concat();
        (*count > 0).then(|| match bits {
            // A real error sets a bit, so the fault struck the count.
            0 => format!("{test}: the device's own count of errors was corrupted"),
            _ => format!("{test}: {count} wrong words, in bits {bits:#010x}{first}"),
        })
    }
}
