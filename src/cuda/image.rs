//! Images: an array that kernels read as a texture, and write as a surface.

use std::ptr;
use std::rc::Rc;

use super::Cuda;
use super::buffer::Buffer;
use super::context::Context;
use super::driver::{self, Address, Raw, out};
use crate::backend::{
    Channel, Coordinates, Filter, Flags, Images, Object, Outside, PixelFormat, Queues, Result,
    Sampler, Way,
};

const ARRAY_HAS_SURFACE: u32 = 2;
const READ_AS_INTEGER: u32 = 1;
const NORMALIZED_COORDINATES: u32 = 2;
const MEMORY_ON_DEVICE: u32 = 2;
const MEMORY_IN_ARRAY: u32 = 3;

pub(super) struct Image {
    array: Raw,
    /// The texture and the surface: `image2d_t` in `portable.cu`.
    pub(super) handles: [u64; 2],
    format: PixelFormat,
    context: Rc<Context>,
}

/// A `cudaTextureObject_t` or a `cudaSurfaceObject_t`, for a user's kernel.
pub(super) struct View {
    pub(super) handle: u64,
    /// For a texture. A surface belongs to its image.
    owner: Option<Rc<Context>>,
}

/// `CUDA_ARRAY3D_DESCRIPTOR`
#[repr(C)]
struct ArrayDescription {
    sides: [usize; 3],
    format: u32,
    channels: u32,
    flags: u32,
}

/// `CUDA_RESOURCE_DESC`, for an array.
#[repr(C)]
#[derive(Default)]
struct Resource {
    kind: u32,
    array: Raw,
    unused: [u64; 16],
}

/// `CUDA_TEXTURE_DESC`. Zeros ask for whole coordinates and no filter.
#[repr(C)]
#[derive(Default)]
struct Sampling {
    addressing: [u32; 3],
    filter: u32,
    flags: u32,
    unused: [u32; 21],
}

/// One end of a `CUDA_MEMCPY2D`.
#[repr(C)]
#[derive(Default)]
struct CopyEnd {
    corner: [usize; 2],
    kind: u32,
    host: usize,
    device: Address,
    array: Raw,
    pitch: usize,
}

#[repr(C)]
struct Copy {
    from_and_to: [CopyEnd; 2],
    row_bytes: usize,
    rows: usize,
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: all three are ours or zero, and no command uses them.
        self.context.release_when_idle(|| unsafe {
            let _ = driver::cuTexObjectDestroy(self.handles[0]);
            let _ = driver::cuSurfObjectDestroy(self.handles[1]);
            driver::cuArrayDestroy(self.array)
        });
    }
}

impl Drop for View {
    fn drop(&mut self) {
        if let Some(context) = &self.owner {
            // SAFETY: the texture is ours, and no command uses it.
            context.release_when_idle(|| unsafe { driver::cuTexObjectDestroy(self.handle) });
        }
    }
}

impl Image {
    fn resource(&self) -> Resource {
        Resource {
            array: self.array,
            ..Resource::default()
        }
    }

    fn new_texture(&self, mut sampling: Sampling) -> Result<u64> {
        if matches!(self.format.channel, Channel::Unsigned | Channel::Signed) {
            sampling.flags |= READ_AS_INTEGER;
        }
        let resource = self.resource();
        let (of, how) = ((&raw const resource).cast(), (&raw const sampling).cast());
        // SAFETY: the structures have the layout of those in `cuda.h`, and the call stores one handle.
        out(|texture| unsafe { driver::cuTexObjectCreate(texture, of, how, ptr::null()) })
    }
}

impl Cuda {
    /// A texture if there is a sampler, and otherwise a surface.
    pub(crate) fn view(&self, image: &Object, sampler: Option<Sampler>) -> Result<Object> {
        let image = image.get::<Image>();
        let Some(sampler) = sampler else {
            let (handle, owner) = (image.handles[1], None);
            return Ok(Object::new(View { handle, owner }));
        };
        let sampling = Sampling {
            // `CUaddress_mode`
            addressing: match sampler.outside {
                Outside::Repeat => [0; 3],
                Outside::Edge => [1; 3],
                Outside::Mirror => [2; 3],
                Outside::Zero => [3; 3],
            },
            filter: (sampler.filter == Filter::Linear).into(),
            flags: match sampler.coordinates {
                Coordinates::Pixels => 0,
                Coordinates::Normalized => NORMALIZED_COORDINATES,
            },
            ..Sampling::default()
        };
        let owner = Some(self.enter()?);
        let handle = image.new_texture(sampling)?;
        Ok(Object::new(View { handle, owner }))
    }
}

impl Images for Cuda {
    fn has_format(&self, _: PixelFormat, _: Flags) -> Result<bool> {
        Ok(true)
    }

    fn image(&self, format: PixelFormat, [width, height]: [usize; 2], _: Flags) -> Result<Object> {
        // `CUarray_format` counts 8, 16 and 32 bits from 1 if unsigned, and from 8 if signed.
        let step = (format.channel_bits / 8).ilog2();
        let description = ArrayDescription {
            sides: [width, height, 0],
            format: match format.channel {
                Channel::Unsigned | Channel::UnsignedNormalized => 1 + step,
                Channel::Signed | Channel::SignedNormalized => 8 + step,
                Channel::Float => format.channel_bits,
            },
            channels: format.channels,
            flags: ARRAY_HAS_SURFACE,
        };
        let context = self.enter()?;
        // SAFETY: the structures have the layout of those in `cuda.h`, and each call stores one handle.
        unsafe {
            let description = (&raw const description).cast();
            let mut image = Image {
                array: out(|array| driver::cuArray3DCreate_v2(array, description))?,
                handles: [0; 2],
                format,
                context,
            };
            image.handles[0] = image.new_texture(Sampling::default())?;
            let resource = image.resource();
            driver::cuSurfObjectCreate(&raw mut image.handles[1], (&raw const resource).cast())?;
            Ok(Object::new(image))
        }
    }

    fn copy_pixels(
        &self,
        queue: &Object,
        way: Way,
        (image, [width, height]): (&Object, [usize; 2]),
        rows: &Object,
    ) -> Result<()> {
        let image = image.get::<Image>();
        let row_bytes = width * image.format.size.0 as usize;
        let in_rows = CopyEnd {
            kind: MEMORY_ON_DEVICE,
            device: rows.get::<Buffer>().address,
            pitch: row_bytes,
            ..CopyEnd::default()
        };
        let in_array = CopyEnd {
            kind: MEMORY_IN_ARRAY,
            array: image.array,
            ..CopyEnd::default()
        };
        let copy = Copy {
            from_and_to: match way {
                Way::Up => [in_rows, in_array],
                Way::Down => [in_array, in_rows],
            },
            row_bytes,
            rows: height,
        };
        // SAFETY: the structure has the layout of that in `cuda.h`, and the buffer holds the rows.
        self.wait(&self.command(queue, &[], |stream| unsafe {
            driver::cuMemcpy2DAsync_v2((&raw const copy).cast(), stream)
        })?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_structures_are_as_large_as_the_driver_s() {
        assert_eq!(size_of::<ArrayDescription>(), 40);
        assert_eq!((size_of::<Resource>(), size_of::<Sampling>()), (144, 104));
        assert_eq!(size_of::<Copy>(), 128);
    }
}
