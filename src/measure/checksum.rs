//! Checks a device buffer, and a large one without bringing it to the host.

use std::fmt::Debug;
use std::ops::Range;

use bytemuck::Pod;
use multiversion::multiversion;
use rayon::prelude::*;

use super::check::{self, Checked, SHOWN};
use super::data::{KERNELS, LARGE, PIECE};
use super::{Case, CaseError, Output, Result};
use crate::gpu::{Buffer, Flags, Shape, args};
use crate::units::Bytes;

/// `BLOCK_WORDS` in `data.cl`.
pub(super) const BLOCK: Bytes = Bytes::kib(64);
/// How many blocks with a wrong checksum are fetched to find the wrong values.
const BLOCKS_FETCHED: usize = 256;

/// Not linear, so that the same bit flipped in two words does not cancel.
#[inline]
fn scramble(position: u32, word: u32) -> u32 {
    let x = (word ^ position.wrapping_mul(0x9e37_79b1)).wrapping_mul(0x85eb_ca6b);
    x ^ x >> 15
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn block_sum<T: Pod>(elements: Range<usize>, expected: impl Fn(usize) -> T) -> u32 {
    let mut values = vec![T::zeroed(); elements.len()];
    for (offset, value) in values.iter_mut().enumerate() {
        *value = expected(elements.start + offset);
    }
    let mut sum = 0_u32;
    for (at, &word) in bytemuck::cast_slice(&values).iter().enumerate() {
        sum = sum.wrapping_add(scramble(at as u32, word));
    }
    sum
}

impl Case<'_> {
    /// Checks that every element of a buffer has exactly the bits of `expected(index)`.
    pub(crate) fn check<T: Pod + Debug + Sync>(
        &self,
        what: &str,
        buffer: &Buffer<T>,
        expected: impl Fn(usize) -> T + Sync,
    ) -> Result<Checked> {
        let whole_words = align_of::<T>() >= 4 && size_of::<T>().is_power_of_two();
        if buffer.size() < LARGE || !whole_words {
            return self.read(buffer)?.check(what, expected);
        }
        let (len, per_block) = (buffer.len(), BLOCK.count::<T>());
        let elements = |block: usize| block * per_block..len.min((block + 1) * per_block);
        let actual = self.block_sums(buffer)?;
        let wanted: Vec<u32> = (0..actual.len())
            .into_par_iter()
            .map(|block| block_sum(elements(block), &expected))
            .collect();
        let verdict = actual.check(
            &format!("{what}, as a checksum for each {BLOCK}"),
            |block| wanted[block],
        );
        let bad: Vec<usize> = (0..actual.len())
            .filter(|&block| actual[block] != wanted[block])
            .collect();
        let (mut count, mut first) = (0, Vec::new());
        for &block in bad.iter().take(BLOCKS_FETCHED) {
            let values = self.queue().read_range(buffer, elements(block))?;
            let triples = elements(block)
                .zip(values)
                .map(|(at, got)| (at, expected(at), got));
            for wrong in triples.filter(|(_, wanted, got)| !check::same_bits(wanted, got)) {
                count += 1;
                first.extend((count <= SHOWN).then_some(wrong));
            }
        }
        if count == 0 {
            return verdict;
        }
        let bound = if bad.len() > BLOCKS_FETCHED {
            "at least "
        } else {
            ""
        };
        let (blocks, examples) = (actual.len(), check::describe(first.into_iter()));
        Err(CaseError::Wrong(format!(
            "{what}: {bound}{count} of {len} values are wrong, in {} of {blocks} blocks{examples}",
            bad.len()
        )))
    }

    pub(super) fn block_sums<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Output<'static, u32>> {
        let kernel = self.kernel(KERNELS, "checksum", "")?;
        let group = if self.is_cpu() {
            1
        } else {
            self.group(256).min(kernel.max_group()?)
        };
        let blocks = buffer.size().0.div_ceil(BLOCK.0) as usize;
        // Outside the budget, so that a case which fills it can still be checked.
        let sums = Buffer::<u32>::new(self.context(), blocks, Flags::READ_WRITE)?;
        self.queue().fill(sums.memory(), 0)?;
        let (words, piece) = (
            buffer.size().count::<u32>() as u64,
            (PIECE.0 / BLOCK.0) as usize,
        );
        for first in (0..blocks).step_by(piece) {
            let shape = Shape::line(piece.min(blocks - first), group);
            let args = args![buffer, words, first as u32, &sums];
            kernel
                .enqueue(self.queue(), &args, &shape, 0..shape.rows(), &[])?
                .wait()?;
        }
        Ok(Output::standing_for(buffer, self.queue().read(&sums)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_notices_swaps_and_paired_flips() {
        let clean = block_sum(0..100, |index| index as u32);
        assert_ne!(clean, block_sum(0..100, |index| index as u32 ^ 1));
        let flipped = |index| index as u32 ^ u32::from(index < 2) << 31;
        assert_ne!(clean, block_sum(0..100, flipped));
    }
}
