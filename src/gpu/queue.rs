//! In-order command queues, and the blocking transfers on them.

use std::ops::Range;
use std::rc::Rc;

use bytemuck::Pod;
use rayon::prelude::*;

use super::{Buffer, Context, Event, Memory, POISON};
use crate::backend::{Backend, Object, Result, Transfer, Way};
use crate::units::Bytes;

/// A fill is split into commands of this size, so that each is short.
const FILL_PIECE: Bytes = Bytes::mib(512);

/// An in-order queue. Clones share it.
#[derive(Clone, Debug)]
pub(crate) struct Queue {
    pub(super) backend: Rc<dyn Backend>,
    pub(super) object: Rc<Object>,
}

impl Queue {
    /// A queue whose events carry times, if the device has such queues.
    pub(crate) fn new(context: &Context) -> Result<Self> {
        Self::of(context, true)
    }

    /// A queue as applications use it, without the cost of profiling.
    pub(crate) fn untimed(context: &Context) -> Result<Self> {
        Self::of(context, false)
    }

    fn of(context: &Context, is_timed: bool) -> Result<Self> {
        Ok(Self {
            backend: Rc::clone(&context.backend),
            object: Rc::new(context.backend.queue(is_timed)?),
        })
    }

    pub(crate) fn flush(&self) -> Result<()> {
        self.backend.flush(&self.object)
    }

    pub(crate) fn finish(&self) -> Result<()> {
        self.backend.finish(&self.object)
    }

    /// An event that ends when all earlier commands have.
    pub(crate) fn marker(&self) -> Result<Event> {
        self.command(&[], |queue, _| self.backend.marker(queue))
    }

    /// # Safety
    /// The host's memory holds that many bytes, and is left alone until the event ends.
    pub(super) unsafe fn transfer(&self, what: Transfer, after: &[&Event]) -> Result<Event> {
        // SAFETY: as the caller promises.
        self.command(after, |queue, after| unsafe {
            self.backend.transfer(queue, what, after)
        })
    }

    /// Writes `data` from element `first` on, and waits.
    pub(crate) fn write<T: Pod>(&self, to: &Buffer<T>, first: usize, data: &[T]) -> Result<()> {
        let what = Transfer {
            way: Way::Up,
            part: to.span(first..first + data.len())?,
            buffer: to.memory().unmapped()?,
            host: data.as_ptr().cast_mut().cast(),
            blocks: true,
        };
        // SAFETY: `data` is as long as the part, is only read, and outlives the wait.
        unsafe { self.transfer(what, &[]) }?.wait()
    }

    /// Reads some elements. Any that the driver fails to deliver come back poisoned.
    pub(crate) fn read_range<T: Pod>(
        &self,
        from: &Buffer<T>,
        elements: Range<usize>,
    ) -> Result<Vec<T>> {
        let part = from.span(elements.clone())?;
        let mut data = vec![T::zeroed(); elements.len()];
        // On all cores, since the first touch of each page takes longer than its transfer.
        let pieces = bytemuck::cast_slice_mut::<T, u8>(&mut data).par_chunks_mut(1 << 22);
        pieces.for_each(|piece| piece.fill(POISON));
        let what = Transfer {
            way: Way::Down,
            part,
            buffer: from.memory().unmapped()?,
            host: data.as_mut_ptr().cast(),
            blocks: true,
        };
        // SAFETY: `data` is as long as the part, takes any bytes, and outlives the wait.
        unsafe { self.transfer(what, &[]) }?.wait().map(|()| data)
    }

    pub(crate) fn read<T: Pod>(&self, from: &Buffer<T>) -> Result<Vec<T>> {
        self.read_range(from, 0..from.len())
    }

    /// Sets every byte of a buffer, and waits.
    pub(crate) fn fill(&self, buffer: &Memory, byte: u8) -> Result<()> {
        let (total, piece) = (buffer.size().0 as usize, FILL_PIECE.0 as usize);
        (0..total).step_by(piece).try_for_each(|first| {
            let part = first..total.min(first + piece);
            (self.backend).fill(&self.object, buffer.unmapped()?, part, byte)
        })
    }
}
