//! Lays out a kernel's arguments, and queues it.

use std::ptr;

use bytemuck::bytes_of;
use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

use super::Cuda;
use super::buffer::Buffer;
use super::driver::{call, out, sys};
use super::image::{Image, View};
use super::program::Kernel;
use super::queue::Stream;
use crate::backend::{Dispatch, Error, Object, RawArg, Result};

/// So that any vector can start a `local_array`.
const SHARED_ALIGNMENT: u32 = 16;

fn early_start() -> sys::CUlaunchAttribute {
    let mut value = sys::CUlaunchAttributeValue { pad: [0; _] };
    value.programmaticStreamSerializationAllowed = 1;
    sys::CUlaunchAttribute {
        id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        pad: [0; _],
        value,
    }
}

/// The value of each parameter, and the dynamic shared memory that they add up to.
#[derive(Default)]
struct Arguments {
    values: Vec<Vec<u8>>,
    shared_bytes: u32,
}

impl Arguments {
    fn add(&mut self, arg: &RawArg, kernel: &Kernel, stream: sys::CUstream) -> Result<()> {
        let value = match *arg {
            RawArg::Memory(memory) => match (memory.get_if::<Image>(), memory.get_if::<View>()) {
                (Some(image), _) => bytes_of(&image.handles).to_vec(),
                (_, Some(view)) => bytes_of(&view.handle).to_vec(),
                _ => bytes_of(&memory.get::<Buffer>().address).to_vec(),
            },
            RawArg::Constant(buffer) => {
                copy_to_constant_memory(buffer.get(), kernel, stream)?;
                bytes_of(&0_u32).to_vec()
            }
            RawArg::Scalar(bytes) => bytes.to_vec(),
            RawArg::Local(size) => {
                let offset = self.shared_bytes.next_multiple_of(SHARED_ALIGNMENT);
                self.shared_bytes = offset.saturating_add(size.0.try_into().unwrap_or(u32::MAX));
                // CUDA's own kernels find that memory by `extern __shared__`, and not by a parameter.
                if !kernel.module.is_portable {
                    return Ok(());
                }
                bytes_of(&offset).to_vec()
            }
            RawArg::Address(_) => unreachable!("only OpenCL allocates shared virtual memory"),
        };
        self.values.push(value);
        Ok(())
    }

    /// The driver would read past a value that is too short.
    fn check(&self, kernel: &Kernel) -> Result<()> {
        let given = || self.values.iter().map(Vec::len);
        match kernel.parameter_bytes(self.values.len()) {
            Some(wanted) if !given().eq(wanted.iter().copied()) => Err(Error::Invalid(format!(
                "the kernel's parameters take {wanted:?} bytes, and the arguments {:?}",
                Vec::from_iter(given())
            ))),
            _ => Ok(()),
        }
    }
}

/// CUDA's constant memory belongs to a module: `constant_space` in `portable.cu`.
fn copy_to_constant_memory(from: &Buffer, kernel: &Kernel, stream: sys::CUstream) -> Result<()> {
    let (name, module, mut room) = (c"constant_space".as_ptr(), kernel.module.raw, 0);
    // SAFETY: the module is alive, the name ends in a NUL, and the call stores two numbers.
    let to = out(|to| unsafe { call!(cuModuleGetGlobal_v2(to, &raw mut room, module, name)) })?;
    let bytes = from.size.0 as usize;
    if bytes > room {
        let problem = format!("{bytes} bytes do not fit the {room} of constant memory");
        return Err(Error::Invalid(problem));
    }
    // SAFETY: both sides hold that many bytes.
    unsafe { call!(cuMemcpyDtoDAsync_v2(to, from.address, bytes, stream)) }
}

fn in_three_dimensions(sides: &[usize]) -> [u32; 3] {
    // The driver refuses a side that is too long.
    std::array::from_fn(|d| {
        sides
            .get(d)
            .map_or(1, |&n| n.try_into().unwrap_or(u32::MAX))
    })
}

impl Kernel {
    /// Lets it have so much dynamic shared memory.
    pub(super) fn allow_shared(&self, shared: u32) -> Result<()> {
        if shared > self.allowed_shared.get() {
            let bytes = shared.try_into().unwrap_or(i32::MAX);
            // SAFETY: the kernel is alive.
            unsafe {
                call!(cuFuncSetAttribute(
                    self.raw,
                    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    bytes
                ))
            }?;
            self.allowed_shared.set(shared);
        }
        Ok(())
    }
}

impl Cuda {
    /// How many clusters of `groups` run at once, if each group takes `shared` bytes of shared memory.
    pub(crate) fn most_clusters(&self, kernel: &Object, groups: u32, shared: u32) -> Result<usize> {
        self.context.enter()?;
        let kernel = kernel.get::<Kernel>();
        kernel.allow_shared(shared)?;
        let mut value = sys::CUlaunchAttributeValue { pad: [0; _] };
        [value.clusterDim.x, value.clusterDim.y, value.clusterDim.z] = [groups, 1, 1];
        let mut attribute = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            pad: [0; _],
            value,
        };
        let config = &sys::CUlaunchConfig {
            gridDimX: groups,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: 1,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: shared,
            hStream: ptr::null_mut(),
            attrs: &raw mut attribute,
            numAttrs: 1,
        };
        // SAFETY: the kernel is alive, and the call stores one number.
        let count =
            out(|to| unsafe { call!(cuOccupancyMaxActiveClusters(to, kernel.raw, config)) });
        Ok(count? as usize)
    }

    pub(super) fn enqueue(&self, queue: &Object, dispatch: &Dispatch) -> Result<Option<Object>> {
        let (kernel, stream) = (dispatch.kernel.get::<Kernel>(), queue.get::<Stream>().raw);
        let (shape, rows) = (dispatch.shape, &dispatch.rows);
        if shape.group().is_empty() {
            return Err(Error::Invalid("CUDA needs the size of a group".to_owned()));
        }
        let (last, mut first_group) = (shape.group().len() - 1, [0_u32; 3]);
        let (mut groups, items) = (
            in_three_dimensions(shape.groups()),
            in_three_dimensions(shape.group()),
        );
        [first_group[last], groups[last], _] = in_three_dimensions(&[rows.start, rows.len()]);

        self.context.enter()?;
        let mut arguments = Arguments::default();
        if kernel.module.is_portable {
            arguments.values.push(bytes_of(&first_group).to_vec());
        } else if rows.start > 0 {
            return Err(Error::Invalid("CUDA has no global offset".to_owned()));
        }
        (dispatch.args.iter()).try_for_each(|arg| arguments.add(arg, kernel, stream))?;
        arguments.check(kernel)?;
        let shared = arguments.shared_bytes;
        kernel.allow_shared(shared)?;

        let mut values = Vec::from_iter(
            arguments
                .values
                .iter_mut()
                .map(|value| value.as_mut_ptr().cast()),
        );
        let ([x, y, z], [i, j, k], values) = (groups, items, values.as_mut_ptr());
        // SAFETY: there is a value for every parameter, which the driver copies at once. A user's
        // arguments were compared with the kernel's signature when it was built.
        let launch = |stream| unsafe {
            if kernel.starts_early.get() {
                let mut attribute = early_start();
                let config = &sys::CUlaunchConfig {
                    gridDimX: x,
                    gridDimY: y,
                    gridDimZ: z,
                    blockDimX: i,
                    blockDimY: j,
                    blockDimZ: k,
                    sharedMemBytes: shared,
                    hStream: stream,
                    attrs: &raw mut attribute,
                    numAttrs: 1,
                };
                return call!(cuLaunchKernelEx(
                    config,
                    kernel.raw,
                    values,
                    ptr::null_mut()
                ));
            }
            call!(cuLaunchKernel(
                kernel.raw,
                x,
                y,
                z,
                i,
                j,
                k,
                shared,
                stream,
                values,
                ptr::null_mut()
            ))
        };
        match dispatch.is_watched {
            true => self.command(queue, dispatch.after, launch).map(Some),
            false => launch(stream).map(|()| None),
        }
    }
}
