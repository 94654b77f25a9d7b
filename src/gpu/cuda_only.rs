//! What only CUDA reaches: the tensor copy engine, clusters, and copies between cards.

use std::rc::Rc;

use bytemuck::Pod;

use super::{Arg, Buffer, Context, Event, Kernel, Queue, Source, Tiling};
use crate::backend::{Error, Result};
use crate::units::Bytes;

impl Context {
    /// An argument through which a kernel copies tiles of `matrix`.
    pub(crate) fn tensor_map<T: Pod>(&self, matrix: &Buffer<T>, tiling: Tiling) -> Result<Arg> {
        let [columns, rows] = tiling.sides;
        let bytes = (rows.saturating_sub(1) * tiling.pitch + columns) * tiling.element_bytes;
        if bytes as u64 > matrix.size().0 {
            return Err(Error::Invalid(format!("{tiling:?} is past its buffer")));
        }
        let buffer = matrix.memory().unmapped()?;
        let map = self.backend.cuda()?.tensor_map(buffer, tiling)?;
        Ok(Arg::TensorMap(Rc::clone(matrix.memory()), map))
    }

    /// Spares the builds of these sources, each with its options, their time in the compiler.
    pub(crate) fn compile_ahead(&self, programs: &[(Source, String)]) -> Result<()> {
        self.backend.cuda()?.compile_ahead(programs)
    }

    /// Whether this context's kernels and copies now reach the other's memory directly.
    pub(crate) fn reach(&self, other: &Self) -> Result<bool> {
        self.backend.cuda()?.reach(other.backend.cuda()?)
    }
}

impl Kernel {
    /// How many clusters of `groups` run at once, if each group takes so much local memory.
    pub(crate) fn most_clusters(&self, groups: usize, local_memory: Bytes) -> Result<usize> {
        (self.backend.cuda()?).most_clusters(&self.object, groups as u32, local_memory.0 as u32)
    }
}

impl Arg {
    /// Two tensor maps of one buffer as one argument: a struct of both.
    pub(crate) fn followed_by(self, second: Self) -> Self {
        match (self, second) {
            (Self::TensorMap(memory, first), Self::TensorMap(_, second)) => {
                Self::TensorMap(memory, [first, second].concat())
            }
            _ => unreachable!("both are tensor maps"),
        }
    }
}

impl Queue {
    /// Queues a copy by the copy engine. The buffers may belong to any two contexts.
    pub(crate) fn copy_between<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<Event> {
        let (from, to) = (from.memory().unmapped()?, to.memory().unmapped()?);
        self.command(&[], |queue, _| {
            self.backend.cuda()?.copy_between(queue, from, to)
        })
    }
}
