//! The words in which buffers, images and transfers are asked for.

use std::ffi::c_void;
use std::ops::{BitOr, Range};

use super::Object;
use crate::units::Bytes;

/// How kernels may use an allocation, and where it lives. The bits are OpenCL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Flags(u64);

impl Flags {
    pub(crate) const READ_WRITE: Self = Self(1);
    pub(crate) const WRITE_ONLY: Self = Self(1 << 1);
    pub(crate) const READ_ONLY: Self = Self(1 << 2);
    pub(crate) const ALLOC_HOST_PTR: Self = Self(1 << 4);
    /// `CL_MEM_USE_PERSISTENT_MEM_AMD`. Other vendors refuse the bit, or accept it to no effect.
    pub(crate) const PERSISTENT_AMD: Self = Self(1 << 6);

    pub(crate) fn bits(self) -> u64 {
        self.0
    }

    pub(crate) fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}

impl BitOr for Flags {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MapFor {
    Read,
    /// Reading and writing.
    Update,
    /// Writing all of it, so the driver need not fetch the old content.
    Overwrite,
}

/// Up is toward the device's kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Up,
    Down,
}

/// A copy between the host and a buffer.
pub(crate) struct Transfer<'a> {
    pub(crate) way: Way,
    pub(crate) buffer: &'a Object,
    /// The buffer's bytes that travel.
    pub(crate) part: Range<usize>,
    pub(crate) host: *mut c_void,
    /// Whether the caller is about to wait, so that the driver may.
    pub(crate) blocks: bool,
}

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    Unsigned,
    Signed,
    /// An integer that kernels see as a number from 0 to 1.
    UnsignedNormalized,
    /// The same, from -1 to 1.
    SignedNormalized,
    Float,
}

/// It has 1, 2 or 4 channels, of 8, 16 or 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PixelFormat {
    pub(crate) channels: u32,
    pub(crate) channel_bits: u32,
    pub(crate) channel: Channel,
    pub(crate) size: Bytes,
}

impl PixelFormat {
    pub(crate) const RG_I32: Self = Self::new(2, 32, Channel::Signed);
    pub(crate) const RGBA_I32: Self = Self::new(4, 32, Channel::Signed);
    pub(crate) const RGBA_U8: Self = Self::new(4, 8, Channel::Unsigned);
    pub(crate) const RGBA_U16: Self = Self::new(4, 16, Channel::Unsigned);
    pub(crate) const RGBA_U32: Self = Self::new(4, 32, Channel::Unsigned);

    pub(crate) const fn new(channels: u32, channel_bits: u32, channel: Channel) -> Self {
        Self {
            channels,
            channel_bits,
            channel,
            size: Bytes((channels * channel_bits / 8) as u64),
        }
    }
}
