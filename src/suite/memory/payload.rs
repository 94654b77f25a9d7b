//! What bandwidth kernels write, and how they prove what they read: the host's side.

use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use crate::gpu::Buffer;
use crate::measure::{Measured, Result, SLOTS, Verified};

/// Comes before a kernel that uses it, with `WIDTH` defined as the words in a vector.
pub(crate) const SOURCE: &str = include_str!("payload.cl");

#[inline]
pub(crate) fn scrambled(index: usize, key: u32) -> u32 {
    let key = key.wrapping_add((index as u64 >> 32) as u32);
    let x = (index as u32).wrapping_mul(0x9e37_79b1).wrapping_add(key);
    (x ^ x >> 15).wrapping_mul(0x85eb_ca6b)
}

#[multiversion(targets("x86_64+avx2"))]
fn weighted_sum(indices: Range<usize>, word: &impl Fn(usize) -> u32) -> u32 {
    let mut sum = 0_u32;
    for i in indices {
        sum = sum.wrapping_add(word(i).wrapping_mul((i as u32).wrapping_mul(2) | 1));
    }
    sum
}

/// Checks `sums`, to whose slot `t % SLOTS` every launch has added the weighted words of tile `t`.
pub(crate) fn verify_weighted_sums(
    measured: Measured,
    sums: &Buffer<u32>,
    word: impl Fn(usize) -> u32 + Sync,
    words: usize,
    tile: usize,
) -> Result<Verified> {
    let of_tile = |first: usize| weighted_sum(first..words.min(first + tile), &word);
    let of_slot = |slot| {
        (slot * tile..words)
            .step_by(SLOTS * tile)
            .map(of_tile)
            .fold(0, u32::wrapping_add)
    };
    let once: Vec<u32> = (0..SLOTS).into_par_iter().map(of_slot).collect();
    let launches = measured.launches;
    measured.verify(sums, |slot| once[slot].wrapping_mul(launches))
}
