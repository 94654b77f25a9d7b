//! What a driver says of a kernel's parameters.

use cl3::ext as sys;

use super::OpenCl;
use super::call::ask;
use super::handle::{raw, text, value};
use crate::backend::{Error, Object, Parameter, Result, Space};

impl OpenCl {
    pub(crate) fn parameters(&self, kernel: &Object) -> Result<Vec<Option<Parameter>>> {
        // SAFETY: the kernel is alive.
        let answer = unsafe { ask!(clGetKernelInfo(raw(kernel), sys::CL_KERNEL_NUM_ARGS)) };
        let count: u32 = value(&answer?)
            .ok_or_else(|| Error::Invalid("the driver gives no argument count".to_owned()))?;
        Ok((0..count).map(|index| parameter(kernel, index)).collect())
    }
}

fn parameter(kernel: &Object, index: u32) -> Option<Parameter> {
    // SAFETY: the kernel is alive.
    let ask = |what| unsafe { ask!(clGetKernelArgInfo(raw(kernel), index, what)) }.ok();
    Some(Parameter {
        name: text(&ask(sys::CL_KERNEL_ARG_NAME)?),
        type_name: text(&ask(sys::CL_KERNEL_ARG_TYPE_NAME)?),
        space: match value(&ask(sys::CL_KERNEL_ARG_ADDRESS_QUALIFIER)?)? {
            sys::CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
            sys::CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
            sys::CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
            _ => Space::Private,
        },
        size: None,
    })
}
