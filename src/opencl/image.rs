//! Two-dimensional images.

use std::ffi::c_void;
use std::ptr;

use cl3::ext as sys;

use super::OpenCl;
use super::buffer::{adopt, map_flags};
use super::call::{call, create, enqueue, event_of, list};
use super::handle::raw;
use crate::backend::{Channel, Flags, Images, MapFor, Object, PixelFormat, Queues, Result, Way};

const ORIGIN: &[usize; 3] = &[0; 3];

/// A channel order and a channel type.
fn raw_format(format: PixelFormat) -> [u32; 2] {
    let order = match format.channels {
        1 => sys::CL_R,
        2 => sys::CL_RG,
        _ => sys::CL_RGBA,
    };
    let channel = match (format.channel, format.channel_bits) {
        (Channel::Signed, 8) => sys::CL_SIGNED_INT8,
        (Channel::Signed, 16) => sys::CL_SIGNED_INT16,
        (Channel::Signed, _) => sys::CL_SIGNED_INT32,
        (Channel::Unsigned, 8) => sys::CL_UNSIGNED_INT8,
        (Channel::Unsigned, 16) => sys::CL_UNSIGNED_INT16,
        (Channel::Unsigned, _) => sys::CL_UNSIGNED_INT32,
        (Channel::SignedNormalized, 8) => sys::CL_SNORM_INT8,
        (Channel::SignedNormalized, _) => sys::CL_SNORM_INT16,
        (Channel::UnsignedNormalized, 8) => sys::CL_UNORM_INT8,
        (Channel::UnsignedNormalized, _) => sys::CL_UNORM_INT16,
        (Channel::Float, 16) => sys::CL_HALF_FLOAT,
        (Channel::Float, _) => sys::CL_FLOAT,
    };
    [order, channel]
}

impl Images for OpenCl {
    fn has_format(&self, format: PixelFormat, access: Flags) -> Result<bool> {
        let (context, kind) = (raw(&self.context), sys::CL_MEM_OBJECT_IMAGE2D);
        let formats = list([0_u32; 2], |room, formats, count| {
            // SAFETY: a format is an order and a type, and there is room for as many as is said.
            unsafe {
                call!(clGetSupportedImageFormats(
                    context,
                    access.bits(),
                    kind,
                    room,
                    formats.cast(),
                    count
                ))
            }
        })?;
        Ok(formats.contains(&raw_format(format)))
    }

    fn image(&self, format: PixelFormat, sides: [usize; 2], flags: Flags) -> Result<Object> {
        let [image_channel_order, image_channel_data_type] = raw_format(format);
        let format = sys::cl_image_format {
            image_channel_order,
            image_channel_data_type,
        };
        // SAFETY: the description holds numbers and a pointer, and zero means "unused" for each.
        let mut description: sys::cl_image_desc = unsafe { std::mem::zeroed() };
        description.image_type = sys::CL_MEM_OBJECT_IMAGE2D;
        [description.image_width, description.image_height] = sides;
        // SAFETY: no `Flags` asks for a host pointer, and the new image's reference is ours.
        unsafe {
            let image = create!(clCreateImage(
                raw(&self.context),
                flags.bits(),
                &format,
                &description,
                ptr::null_mut()
            ))?;
            Ok(adopt(image))
        }
    }

    fn copy_pixels(
        &self,
        queue: &Object,
        way: Way,
        (image, [width, height]): (&Object, [usize; 2]),
        rows: &Object,
    ) -> Result<()> {
        let (queue, image, rows, region) = (raw(queue), raw(image), raw(rows), [width, height, 1]);
        let (origin, region) = (ORIGIN.as_ptr(), region.as_ptr());
        // SAFETY: origin and region have three entries, and the driver checks the buffer's size.
        let event = unsafe {
            match way {
                Way::Up => enqueue!(
                    &[],
                    clEnqueueCopyBufferToImage(queue, rows, image, 0, origin, region)
                ),
                Way::Down => enqueue!(
                    &[],
                    clEnqueueCopyImageToBuffer(queue, image, rows, origin, region, 0)
                ),
            }
        };
        self.wait(&event?)
    }
}

impl OpenCl {
    /// Sets every channel of an image of 32-bit integers, and waits.
    pub(crate) fn fill_image(
        &self,
        queue: &Object,
        (image, [width, height]): (&Object, [usize; 2]),
        channel: i32,
    ) -> Result<()> {
        let (colour, region) = ([channel; 4], [width, height, 1]);
        let (colour, origin, region) = (colour.as_ptr().cast(), ORIGIN.as_ptr(), region.as_ptr());
        // SAFETY: origin and region have three entries, and the colour has four.
        let event = unsafe {
            enqueue!(
                &[],
                clEnqueueFillImage(raw(queue), raw(image), colour, origin, region)
            )
        };
        self.wait(&event?)
    }

    /// Queues a map of all rows. Gives their address, their pitch and the map's event.
    pub(crate) fn map_image(
        &self,
        queue: &Object,
        (image, [width, height]): (&Object, [usize; 2]),
        purpose: MapFor,
    ) -> Result<(*mut c_void, usize, Object)> {
        let (mut address, mut pitch, mut slice_pitch) = (ptr::null_mut(), 0, 0);
        let region = [width, height, 1];
        // SAFETY: origin and region have three entries, and the three results are writable.
        let ready = unsafe {
            event_of(&[], |count, list, event| {
                address = create!(clEnqueueMapImage(
                    raw(queue),
                    raw(image),
                    sys::CL_FALSE,
                    map_flags(purpose),
                    ORIGIN.as_ptr(),
                    region.as_ptr(),
                    &raw mut pitch,
                    &raw mut slice_pitch,
                    count,
                    list,
                    event
                ))?;
                Ok(())
            })
        }?;
        Ok((address, pitch, ready))
    }
}
