//! Two-dimensional images.

use std::rc::Rc;

use bytemuck::Pod;

use super::{Arg, Buffer, Context, Flags, MapFor, Mapping, Memory, PixelFormat, Queue, Sampler};
use crate::backend::{Error, Result, Way};

impl PixelFormat {
    /// Whether the driver offers the format for images with these access flags.
    pub(crate) fn is_supported(self, context: &Context, access: Flags) -> Result<bool> {
        context.backend.has_format(self, access)
    }
}

impl Sampler {
    /// A `sampler_t` of OpenCL.
    pub(crate) fn argument(self, context: &Context) -> Result<Arg> {
        Ok(Arg::Opaque(context.backend.opencl()?.sampler(self)?.into()))
    }
}

#[derive(Debug)]
pub(crate) struct Image {
    memory: Rc<Memory>,
    format: PixelFormat,
    /// Width and height.
    sides: [usize; 2],
}

impl Image {
    pub(crate) fn new(
        context: &Context,
        format: PixelFormat,
        sides: [usize; 2],
        flags: Flags,
    ) -> Result<Self> {
        let size = format.size * sides[0] as u64 * sides[1] as u64;
        let image = context.backend.image(format, sides, flags)?;
        Ok(Self {
            memory: Memory::new(context, image, size),
            format,
            sides,
        })
    }

    pub(crate) fn memory(&self) -> &Rc<Memory> {
        &self.memory
    }

    /// What CUDA C++ takes: a texture if there is a sampler, and otherwise a surface.
    pub(crate) fn cuda_view(&self, context: &Context, sampler: Option<Sampler>) -> Result<Arg> {
        let view = (context.backend.cuda()?).view(self.memory.unmapped()?, sampler)?;
        Ok(Arg::Opaque(view.into()))
    }

    /// Sets every channel of an image of 32-bit integers, and waits.
    pub(crate) fn fill(&self, queue: &Queue, channel: i32) -> Result<()> {
        let image = (self.memory.unmapped()?, self.sides);
        (queue.backend.opencl()?).fill_image(&queue.object, image, channel)
    }

    /// Sets the pixels from a buffer of packed rows, and waits.
    pub(crate) fn copy_from<T: Pod>(&self, queue: &Queue, rows: &Buffer<T>) -> Result<()> {
        self.copy(queue, Way::Up, rows.memory())
    }

    /// Copies the pixels into a buffer as packed rows, and waits.
    pub(crate) fn copy_to<T: Pod>(&self, queue: &Queue, rows: &Buffer<T>) -> Result<()> {
        self.copy(queue, Way::Down, rows.memory())
    }

    fn copy(&self, queue: &Queue, way: Way, rows: &Memory) -> Result<()> {
        if rows.size() < self.memory.size() {
            let problem = "the buffer is smaller than the image".to_owned();
            return Err(Error::Invalid(problem));
        }
        let image = (self.memory.unmapped()?, self.sides);
        (queue.backend).copy_pixels(&queue.object, way, image, rows.unmapped()?)
    }

    /// Queues a map of all rows. Also gives the bytes from the start of one row to the next.
    pub(crate) fn map(&self, queue: &Queue, purpose: MapFor) -> Result<(Mapping<u8>, usize)> {
        let (opencl, image) = (queue.backend.opencl()?, self.memory.unmapped()?);
        let (mut address, mut pitch) = (std::ptr::null_mut(), 0);
        let ready = queue.command(&[], |queue, _| {
            let ready;
            (address, pitch, ready) = opencl.map_image(queue, (image, self.sides), purpose)?;
            Ok(ready)
        })?;
        let row = self.sides[0] * self.format.size.0 as usize;
        if pitch < row {
            let problem = format!("the driver gave a row pitch of {pitch} for rows of {row} bytes");
            return Err(Error::Invalid(problem));
        }
        let len = pitch * (self.sides[1] - 1) + row;
        // SAFETY: the driver maps each row at a multiple of the pitch, and `len` ends with the last.
        let mapping = unsafe { Mapping::adopt(queue, &self.memory, address, len, ready) }?;
        Ok((mapping, pitch))
    }
}
