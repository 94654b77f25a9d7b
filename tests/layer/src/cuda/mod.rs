//! A stand-in for CUDA's driver, NVRTC and cuBLASLt, which does the work on OpenCL's devices.
//!
//! It answers when this library is also found as `libcuda.so.1`. It calls the layer's hooks, so
//! every quirk applies to it too. Each function has the contract of its namesake in `cuda.h`.

/// Calls OpenCL, through the hooks.
macro_rules! opencl {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let function = crate::HOOKS.get().and_then(|table| table.$function);
        let function = function.expect(stringify!($function));
        #[allow(unused_unsafe)]
        // SAFETY: the handles are live, and the pointers are the caller's or those of locals.
        unsafe { function($($argument),*) }
    }};
}

/// Exports functions whose bodies give an `Outcome`.
macro_rules! exported {
    ($(fn $name:ident($($argument:tt: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) -> i32 {
            #[allow(clippy::redundant_closure_call)]
            let outcome: crate::cuda::Outcome = (|| $body)();
            outcome.err().unwrap_or(0)
        }
    )*};
}

mod cublas;
mod devices;
mod graphs;
mod images;
mod kernels;
mod memory;
mod nvrtc;
mod streams;

use std::ffi::{CStr, c_char};

use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_SUCCESS};

use crate::query::store;

/// The error is one of CUDA's codes.
type Outcome<T = ()> = Result<T, i32>;

const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
const LAUNCH_FAILED: i32 = 719;
const ERRORS: [(i32, &CStr, &CStr); 5] = [
    (
        INVALID_VALUE,
        c"CUDA_ERROR_INVALID_VALUE",
        c"invalid argument",
    ),
    (OUT_OF_MEMORY, c"CUDA_ERROR_OUT_OF_MEMORY", c"out of memory"),
    (500, c"CUDA_ERROR_NOT_FOUND", c"named symbol not found"),
    (
        700,
        c"CUDA_ERROR_ILLEGAL_ADDRESS",
        c"an illegal memory access was encountered",
    ),
    (
        LAUNCH_FAILED,
        c"CUDA_ERROR_LAUNCH_FAILED",
        c"unspecified launch failure",
    ),
];

/// A positive status, which only `Quirk::Fail` gives, is already CUDA's.
fn translated(status: i32) -> Outcome {
    match status {
        CL_SUCCESS => Ok(()),
        1.. => Err(status),
        CL_MEM_OBJECT_ALLOCATION_FAILURE => Err(OUT_OF_MEMORY),
        CL_OUT_OF_RESOURCES => Err(LAUNCH_FAILED),
        _ => Err(INVALID_VALUE),
    }
}

/// What an OpenCL function makes that reports its status through an argument.
fn created<T>(create: impl FnOnce(*mut i32) -> T) -> Outcome<T> {
    let mut status = CL_SUCCESS;
    let object = create(&raw mut status);
    translated(status).map(|()| object)
}

fn give<T>(target: *mut T, value: T) -> Outcome {
    store(target, value);
    Ok(())
}

fn text(start: *const c_char) -> String {
    // SAFETY: CUDA's texts end with a NUL.
    unsafe { CStr::from_ptr(start) }
        .to_string_lossy()
        .into_owned()
}

fn error(code: i32) -> Outcome<(i32, &'static CStr, &'static CStr)> {
    ERRORS
        .into_iter()
        .find(|known| known.0 == code)
        .ok_or(INVALID_VALUE)
}

exported! {
    fn cuGetErrorName(code: i32, name: *mut *const c_char) {
        give(name, error(code)?.1.as_ptr())
    }

    fn cuGetErrorString(code: i32, meaning: *mut *const c_char) {
        give(meaning, error(code)?.2.as_ptr())
    }
}
