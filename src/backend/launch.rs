//! The words in which programs and launches are asked for.

use std::ffi::c_void;
use std::ops::Range;

use super::Object;
use crate::units::Bytes;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// gpugauge's own, behind `prelude.cl`. Every API compiles it.
    Portable(String),
    /// OpenCL C, to be built as it stands.
    Native(String),
}

/// Where a kernel's parameter lives, or what it points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Constant,
    Local,
    Private,
}

/// A parameter as its kernel declares it.
#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    /// Empty if the API does not say.
    pub(crate) name: String,
    /// Such as `float4*`, without qualifiers. In OpenCL, a typedef keeps its own name.
    pub(crate) type_name: String,
    pub(crate) space: Space,
    /// Of a value, if the API says.
    pub(crate) size: Option<Bytes>,
}

/// A kernel's argument.
pub(crate) enum RawArg<'a> {
    /// A buffer, an image, a sampler, or a view of an image.
    Memory(&'a Object),
    /// A buffer that the kernel reads as constant memory.
    Constant(&'a Object),
    /// Shared virtual memory.
    Address(*mut c_void),
    Scalar(&'a [u8]),
    Local(Bytes),
}

/// Some rows of a kernel's shape. Work-items keep the global ids that they have in the whole.
pub(crate) struct Dispatch<'a> {
    pub(crate) kernel: &'a Object,
    pub(crate) args: &'a [RawArg<'a>],
    pub(crate) shape: &'a Shape,
    pub(crate) rows: Range<usize>,
    pub(crate) after: &'a [&'a Object],
    /// Whether an event is wanted, which costs a driver time of its own.
    pub(crate) is_watched: bool,
}

/// Work-groups in up to three dimensions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    /// How many groups there are in each dimension.
    groups: Vec<usize>,
    /// The work-items of a group in each dimension.
    group: Vec<usize>,
    /// Whether the driver forms the groups. `group` is then all ones.
    is_open: bool,
}

impl Shape {
    /// `groups` work-groups of `group` items each.
    pub(crate) fn line(groups: usize, group: usize) -> Self {
        Self::grid([groups], [group])
    }

    /// Enough groups for `items`. The kernel must leave the surplus idle.
    pub(crate) fn covering(items: usize, group: usize) -> Self {
        Self::line(items.div_ceil(group), group)
    }

    pub(crate) fn grid<const N: usize>(groups: [usize; N], group: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3) };
        Self {
            groups: groups.to_vec(),
            group: group.to_vec(),
            is_open: false,
        }
    }

    /// At least `items` in each dimension. Without `group`, the driver forms the groups.
    pub(crate) fn spanning(items: &[usize], group: Option<&[usize]>) -> Self {
        let is_open = group.is_none();
        let group = group.map_or_else(|| vec![1; items.len()], <[usize]>::to_vec);
        assert!((1..=3).contains(&items.len()) && group.len() == items.len());
        let sides = items.iter().zip(&group);
        Self {
            groups: sides.map(|(items, side)| items.div_ceil(*side)).collect(),
            group,
            is_open,
        }
    }

    /// Empty if the driver forms the groups.
    pub(crate) fn group(&self) -> &[usize] {
        if self.is_open { &[] } else { &self.group }
    }

    pub(crate) fn global(&self) -> Vec<usize> {
        let sides = self.groups.iter().zip(&self.group);
        sides.map(|(groups, items)| groups * items).collect()
    }

    /// The groups in each dimension, or the work-items if the driver forms the groups.
    pub(crate) fn groups(&self) -> &[usize] {
        &self.groups
    }

    /// A row is all the groups that share an index in the last dimension.
    pub(crate) fn rows(&self) -> usize {
        self.groups[self.groups.len() - 1]
    }

    pub(crate) fn groups_in_row(&self) -> usize {
        self.groups[..self.groups.len() - 1].iter().product()
    }
}
