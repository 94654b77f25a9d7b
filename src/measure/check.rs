//! Comparisons of output with a reference: the only source of [`Checked`].

use std::fmt::{Debug, Write};
use std::rc::{Rc, Weak};

use bytemuck::{Pod, bytes_of};
use multiversion::multiversion;
use rayon::prelude::*;

use super::{CaseError, Output, Result};
use crate::gpu::Memory;

/// How many wrong values a message spells out.
pub(super) const SHOWN: usize = 4;
/// The values that one thread checks at a time.
const CHUNK: usize = 1 << 14;

/// Evidence that output from the device was compared with a reference, and matched.
#[derive(Debug)]
#[must_use]
pub(crate) struct Checked {
    /// Those that were checked whole.
    buffers: Vec<Weak<Memory>>,
}

impl Checked {
    pub(crate) fn and(mut self, other: Self) -> Self {
        for buffer in other.buffers {
            if !self.buffers.iter().any(|known| known.ptr_eq(&buffer)) {
                self.buffers.push(buffer);
            }
        }
        self
    }

    pub(super) fn covers(&self, memory: &Rc<Memory>) -> bool {
        let memory = Rc::downgrade(memory);
        self.buffers.iter().any(|known| known.ptr_eq(&memory))
    }
}

/// Calls the result wrong unless the two are equal. It is no evidence about any output.
pub(crate) fn require_equal<T: PartialEq + Debug>(
    what: &str,
    actual: T,
    expected: T,
) -> Result<()> {
    if actual == expected {
        return Ok(());
    }
    Err(CaseError::Wrong(format!(
        "{what}: expected {expected:?}, got {actual:?}"
    )))
}

impl<T: Pod + Debug + Sync> Output<'_, T> {
    /// Checks that each value has exactly the bits of `expected(index)`.
    pub(crate) fn check(
        &self,
        what: &str,
        expected: impl Fn(usize) -> T + Sync,
    ) -> Result<Checked> {
        self.check_within(what, expected, |_, a, b| same_bits(&a, &b))
    }

    /// Checks that `accepts(index, actual, expected)` holds for each value. Write it so that NaN fails.
    pub(crate) fn check_within(
        &self,
        what: &str,
        expected: impl Fn(usize) -> T + Sync,
        accepts: impl Fn(usize, T, T) -> bool + Sync,
    ) -> Result<Checked> {
        let actual: &[T] = self;
        if actual.is_empty() {
            return Err(CaseError::Failed(format!(
                "{what}: there is nothing to check"
            )));
        }
        let is_wrong = |&index: &usize| !accepts(index, actual[index], expected(index));
        let in_chunk = |(chunk, values)| count_wrong(chunk * CHUNK, values, &expected, &accepts);
        let count: usize = actual.par_chunks(CHUNK).enumerate().map(in_chunk).sum();
        if count == 0 {
            let buffers = Vec::from_iter(self.buffer.clone());
            return Ok(Checked { buffers });
        }
        let first = (0..actual.len()).filter(is_wrong).take(SHOWN);
        let examples = describe(first.map(|index| (index, expected(index), actual[index])));
        let total = actual.len();
        Err(CaseError::Wrong(format!(
            "{what}: {count} of {total} values are wrong{examples}"
        )))
    }
}

/// `values` begin at the index `first`. Plain x86-64 cannot multiply vectors of words, which is most
/// of the work of a reference.
#[multiversion(targets("x86_64+avx2"))]
fn count_wrong<T: Pod>(
    first: usize,
    values: &[T],
    expected: &impl Fn(usize) -> T,
    accepts: &impl Fn(usize, T, T) -> bool,
) -> usize {
    let mut count = 0_u32;
    for (offset, &value) in values.iter().enumerate() {
        let index = first + offset;
        count += u32::from(!accepts(index, value, expected(index)));
    }
    count as usize
}

pub(super) fn same_bits<T: Pod>(a: &T, b: &T) -> bool {
    bytes_of(a) == bytes_of(b)
}

/// A line for each index, expected value and actual value.
pub(super) fn describe<T: Pod + Debug>(wrong: impl Iterator<Item = (usize, T, T)>) -> String {
    wrong.fold(String::new(), |mut lines, (index, expected, actual)| {
        let offset = index * size_of::<T>();
        let pairs = bytes_of(&expected).iter().zip(bytes_of(&actual));
        let bits: String = pairs.rev().map(|(a, b)| format!("{:02x}", a ^ b)).collect();
        let _ = write!(
            lines,
            "\nat {index} (byte offset {offset}): expected {expected:?}, got {actual:?}, differing bits 0x{bits}"
        );
        lines
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mismatch_gives_count_offset_and_values() {
        let error = Output::simulated(&[0_u32, 1, 6, 3])
            .check("out", |index| index as u32)
            .unwrap_err();
        let message = "out: 1 of 4 values are wrong\n\
                       at 2 (byte offset 8): expected 2, got 6, differing bits 0x00000004";
        assert_eq!(error, CaseError::Wrong(message.to_owned()));
    }

    #[test]
    fn nothing_is_proved_by_nothing_or_by_poison() {
        assert!(Output::<u32>::simulated(&[]).check("out", |_| 0).is_err());
        let is_near = |_, a: f32, b: f32| (a - b).abs() < 0.1;
        let poison = Output::simulated(&[f32::NAN]);
        assert!(poison.check_within("out", |_| 1.0, is_near).is_err());
        assert!(require_equal("count", 1, 2).is_err());
        assert!(Output::simulated(&[1.5_f32]).check("out", |_| 1.5).is_ok());
    }
}
