//! A case's buffers: seeded inputs, and outputs that are poisoned after warm-up.

use std::fmt::Debug;
use std::rc::Rc;

use bytemuck::Pod;

use super::{Case, Needs, Result};
use crate::gpu::{Arg, Buffer, Flags, Memory, POISON, Shape, args};
use crate::units::Bytes;

/// From this size on, the device generates and reduces data itself, to spare the transfer.
pub(super) const LARGE: Bytes = Bytes::mib(4);
/// The harness's own kernels cover this much at most in one launch.
pub(super) const PIECE: Bytes = Bytes::mib(256);
/// NVIDIA's driver faults when it fills far into a huge buffer, so a kernel fills those.
const LARGEST_DRIVER_FILL: Bytes = Bytes::mib(1024);
pub(super) const KERNELS: &str = include_str!("data.cl");

/// Random words that host and device can each compute from the index alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stream {
    /// The first argument of `random_word` in a kernel.
    pub(crate) key: u64,
}

impl Stream {
    /// The same as `random_word` in `prelude.cl`. The multipliers are MurmurHash3's.
    #[inline]
    pub(crate) fn word(self, index: usize) -> u32 {
        let (low, high) = (index as u32, (index as u64 >> 32) as u32);
        let salt = ((self.key >> 32) as u32).wrapping_add(high.wrapping_mul(0x9e37_79b1));
        let x = low.wrapping_add(self.key as u32);
        let x = (x ^ x >> 16).wrapping_mul(0x85eb_ca6b).wrapping_add(salt);
        let x = (x ^ x >> 13).wrapping_mul(0xc2b2_ae35);
        x ^ x >> 16
    }

    #[inline]
    pub(crate) fn at<T: Element>(self, index: usize) -> T {
        let mut element = T::zeroed();
        let words: &mut [u32] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut element));
        let first = index * words.len();
        for (k, word) in words.iter_mut().enumerate() {
            *word = self.word(first + k) & T::KEEP[k] | T::SET[k];
        }
        element
    }

    /// A stream unrelated to this one, and to its other branches.
    pub(crate) fn branch(self, number: u64) -> Self {
        let half = |k| u64::from(self.word(number.wrapping_mul(2).wrapping_add(k) as usize));
        Self {
            key: half(0) << 32 | half(1),
        }
    }
}

/// A type whose random values are random words with some bits forced.
pub(crate) trait Element: Pod + Debug + Send + Sync {
    /// The bits left random in even and in odd words.
    const KEEP: [u32; 2];
    /// The bits then set.
    const SET: [u32; 2];
}

impl Element for u32 {
    const KEEP: [u32; 2] = [!0; 2];
    const SET: [u32; 2] = [0; 2];
}

/// Either sign, and magnitudes from 1/8 up to 2.
impl Element for f32 {
    const KEEP: [u32; 2] = [0x81ff_ffff; 2];
    const SET: [u32; 2] = [0x3e00_0000; 2];
}

/// Either sign, and magnitudes from 1/8 up to 2.
impl Element for f64 {
    const KEEP: [u32; 2] = [!0, 0x803f_ffff];
    const SET: [u32; 2] = [0, 0x3fc0_0000];
}

/// A buffer whose content the host knows without a copy: element `i` is `stream.at(i)`.
pub(crate) struct Random<T> {
    pub(crate) buffer: Buffer<T>,
    pub(crate) stream: Stream,
}

impl<T: Element> Random<T> {
    /// The content, as a function that other threads can call.
    pub(crate) fn values(&self) -> impl Fn(usize) -> T + Copy + Sync + use<T> {
        let stream = self.stream;
        move |index| stream.at(index)
    }
}

impl<T: Pod> From<&Random<T>> for Arg {
    fn from(random: &Random<T>) -> Self {
        Self::from(&random.buffer)
    }
}

impl Case<'_> {
    /// A new stream. It depends on the seed and the case, so another case's leftovers never pass.
    pub(crate) fn stream(&self) -> Stream {
        let name = format!("{} {}", self.request.benchmark, self.request.params);
        let of_case = (name.bytes().map(u64::from)).fold(self.stream_of_run(), Stream::branch);
        of_case.branch(self.streams_drawn.replace(self.streams_drawn.get() + 1))
    }

    /// The stream that depends on the seed alone, for cases that must share their data.
    pub(crate) fn stream_of_run(&self) -> Stream {
        Stream {
            key: self.request.seed,
        }
    }

    /// A buffer of undefined content, within the memory budget.
    pub(crate) fn allocate<T: Pod>(&self, len: usize, flags: Flags) -> Result<Buffer<T>> {
        self.require(Needs::default().buffers(1, Bytes::of::<T>(len)))?;
        Ok(Buffer::new(self.context(), len, flags)?)
    }

    pub(crate) fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let buffer = self.allocate(data.len(), Flags::READ_WRITE)?;
        self.queue().write(&buffer, 0, data)?;
        Ok(buffer)
    }

    pub(crate) fn random<T: Element>(&self, len: usize) -> Result<Random<T>> {
        let (buffer, stream) = (self.allocate(len, Flags::READ_WRITE)?, self.stream());
        self.randomize(&buffer, stream)?;
        Ok(Random { buffer, stream })
    }

    /// Sets element `i` of a buffer that kernels may write to `stream.at(i)`, and waits.
    pub(crate) fn randomize<T: Element>(&self, buffer: &Buffer<T>, stream: Stream) -> Result<()> {
        if buffer.size() < LARGE {
            let data: Vec<T> = (0..buffer.len()).map(|index| stream.at(index)).collect();
            return Ok(self.queue().write(buffer, 0, &data)?);
        }
        self.generate(buffer.memory(), stream, T::KEEP, T::SET)
    }

    /// Sets every byte of a buffer that kernels may write, and waits.
    pub(crate) fn fill(&self, memory: &Rc<Memory>, byte: u8) -> Result<()> {
        if memory.size() <= LARGEST_DRIVER_FILL || !memory.size().0.is_multiple_of(4) {
            return Ok(self.queue().fill(memory, byte)?);
        }
        let word = u32::from_ne_bytes([byte; 4]);
        self.generate(memory, Stream { key: 0 }, [0; 2], [word; 2])
    }

    fn generate(
        &self,
        memory: &Rc<Memory>,
        stream: Stream,
        keep: [u32; 2],
        set: [u32; 2],
    ) -> Result<()> {
        let kernel = self.kernel(KERNELS, "generate", "")?;
        let (words, piece) = (memory.size().count::<u32>(), PIECE.count::<u32>());
        let group = self.group(256).min(kernel.max_group()?);
        for first in (0..words).step_by(piece) {
            let count = piece.min(words - first);
            let (keep, set) = (Arg::scalar(keep), Arg::scalar(set));
            let buffer = Arg::Memory(Rc::clone(memory));
            let args = args![buffer, first as u64, count as u32, stream.key, keep, set];
            let shape = Shape::covering(count, group);
            kernel
                .enqueue(self.queue(), &args, &shape, 0..shape.rows(), &[])?
                .wait()?;
        }
        Ok(())
    }

    /// A buffer that every launch overwrites. It is poisoned now, and again after warm-up.
    pub(crate) fn output<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.filled_after_warm_up(len, POISON)
    }

    /// A buffer that every launch adds to. It is zero now, and again after warm-up.
    pub(crate) fn accumulator<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.filled_after_warm_up(len, 0)
    }

    fn filled_after_warm_up<T: Pod>(&self, len: usize, byte: u8) -> Result<Buffer<T>> {
        let buffer = self.allocate(len, Flags::READ_WRITE)?;
        self.fill(buffer.memory(), byte)?;
        self.outputs
            .borrow_mut()
            .push((Rc::downgrade(buffer.memory()), byte));
        Ok(buffer)
    }

    pub(super) fn is_output(&self, memory: &Rc<Memory>) -> bool {
        let (outputs, memory) = (self.outputs.borrow(), Rc::downgrade(memory));
        outputs.iter().any(|(output, _)| output.ptr_eq(&memory))
    }

    /// Poisons every output and zeroes every accumulator.
    pub(crate) fn reset_outputs(&self) -> Result<()> {
        let mut outputs = self.outputs.borrow_mut();
        outputs.retain(|(memory, _)| memory.strong_count() > 0);
        for (memory, byte) in outputs.iter() {
            if let Some(memory) = memory.upgrade() {
                self.fill(&memory, *byte)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_of_a_stream_is_balanced() {
        let stream = Stream { key: 0 }.branch(0);
        for bit in 0..32 {
            let ones: u32 = (0..4096).map(|index| stream.word(index) >> bit & 1).sum();
            assert!((1850..2250).contains(&ones), "bit {bit}: {ones}");
        }
        assert_ne!(stream.word(7), stream.word(7 + (1 << 32)));
    }

    #[test]
    fn floats_stay_in_their_range() {
        let stream = Stream { key: 1 };
        for index in 0..1000 {
            assert!((0.125..2.0).contains(&stream.at::<f32>(index).abs()));
            assert!((0.125..2.0).contains(&stream.at::<f64>(index).abs()));
        }
    }
}
