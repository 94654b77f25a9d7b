//! Kernels, their arguments and their launches.

use std::ops::Range;
use std::rc::Rc;

use bytemuck::Pod;

use super::{Buffer, Event, Image, Memory, Parameter, Program, Queue, Shape};
use crate::backend::{Backend, Dispatch, Object, RawArg, Result};
use crate::units::Bytes;

#[derive(Clone, Debug)]
pub(crate) enum Arg {
    Memory(Rc<Memory>),
    /// A buffer that the kernel takes as a `constant_array`.
    Constant(Rc<Memory>),
    /// The tensor copy engine's description of a buffer.
    TensorMap(Rc<Memory>, Vec<u8>),
    /// A sampler, or a view of an image that outlives it.
    Opaque(Rc<Object>),
    Shared(Rc<super::Shared>),
    Scalar(Vec<u8>),
    Local(Bytes),
}

/// A list of kernel arguments: buffers and images by reference, numbers by value.
macro_rules! args {
    ($($arg:expr),* $(,)?) => { vec![$($crate::gpu::Arg::from($arg)),*] };
}
pub(crate) use args;

impl Arg {
    pub(crate) fn scalar<T: Pod>(value: T) -> Self {
        Self::Scalar(bytemuck::bytes_of(&value).to_vec())
    }

    fn raw(&self) -> Result<RawArg<'_>> {
        Ok(match self {
            Self::Memory(memory) => RawArg::Memory(memory.unmapped()?),
            Self::Constant(memory) => RawArg::Constant(memory.unmapped()?),
            Self::Opaque(object) => RawArg::Memory(object),
            Self::Shared(shared) => RawArg::Address(shared.unmapped()?),
            Self::Scalar(bytes) | Self::TensorMap(_, bytes) => RawArg::Scalar(bytes),
            Self::Local(size) => RawArg::Local(*size),
        })
    }
}

macro_rules! scalar_args {
    ($($number:ty),*) => {$(
        impl From<$number> for Arg {
            fn from(value: $number) -> Self {
                Self::scalar(value)
            }
        }
    )*};
}
scalar_args!(u32, i32, u64, f32, f64);

impl<T: Pod> From<&Buffer<T>> for Arg {
    fn from(buffer: &Buffer<T>) -> Self {
        Self::Memory(Rc::clone(buffer.memory()))
    }
}

impl From<&Image> for Arg {
    fn from(image: &Image) -> Self {
        Self::Memory(Rc::clone(image.memory()))
    }
}

#[derive(Debug)]
pub(crate) struct Kernel {
    pub(super) backend: Rc<dyn Backend>,
    pub(super) object: Object,
}

impl Kernel {
    pub(crate) fn new(program: &Program, name: &str) -> Result<Self> {
        Ok(Self {
            backend: Rc::clone(&program.backend),
            object: program.backend.kernel(&program.object, name)?,
        })
    }

    /// The most work-items that a group of this kernel can have.
    pub(crate) fn max_group(&self) -> Result<usize> {
        self.backend.max_group(&self.object)
    }

    /// The local memory that a group takes. OpenCL adds that of the arguments set so far.
    pub(crate) fn local_memory(&self) -> Result<Bytes> {
        self.backend.local_memory(&self.object)
    }

    /// Every parameter. Drivers describe them only after a build with `-cl-kernel-arg-info`.
    pub(crate) fn parameters(&self) -> Result<Vec<Option<Parameter>>> {
        self.backend.opencl()?.parameters(&self.object)
    }

    /// [`Kernel::enqueue`] sets every argument itself. This finds out whether one is accepted.
    pub(crate) fn set(&self, index: u32, arg: &Arg) -> Result<()> {
        (self.backend.opencl()?).set_argument(&self.object, index, &arg.raw()?)
    }

    /// Queues some rows of `shape`. Work-items keep the global ids that they have in the whole.
    pub(crate) fn enqueue<'a>(
        &self,
        queue: &Queue,
        args: impl IntoIterator<Item = &'a Arg>,
        shape: &Shape,
        rows: Range<usize>,
        after: &[&Event],
    ) -> Result<Event> {
        let args = args.into_iter().map(Arg::raw).collect::<Result<Vec<_>>>()?;
        queue.command(after, |queue, after| {
            let dispatch = Dispatch {
                kernel: &self.object,
                args: &args,
                shape,
                rows,
                after,
                is_watched: true,
            };
            let event = self.backend.launch(queue, &dispatch)?;
            Ok(event.expect("a watched launch has an event"))
        })
    }

    /// Queues all of `shape` without an event, which would cost a driver time of its own.
    pub(crate) fn enqueue_unwatched<'a>(
        &self,
        queue: &Queue,
        args: impl IntoIterator<Item = &'a Arg>,
        shape: &Shape,
    ) -> Result<()> {
        let dispatch = Dispatch {
            kernel: &self.object,
            args: &args.into_iter().map(Arg::raw).collect::<Result<Vec<_>>>()?,
            shape,
            rows: 0..shape.rows(),
            after: &[],
            is_watched: false,
        };
        self.backend.launch(&queue.object, &dispatch).map(drop)
    }
}
