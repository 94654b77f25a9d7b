//! Modules and their kernels.

use std::cell::{Cell, OnceCell};
use std::ffi::{CStr, c_void};
use std::rc::Rc;

use cudarc::driver::sys::CUfunction_attribute::{
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
};
use cudarc::driver::sys::CUjit_option::{
    CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
};
use cudarc::driver::sys::CUresult;

use rayon::prelude::*;

use super::Cuda;
use super::context::Context;
use super::driver::{call, out, sys};
use crate::backend::{Dispatch, Error, Object, Programs, Result, Source, c_string};
use crate::units::Bytes;

const REFUSALS: [CUresult; 4] = [
    CUresult::CUDA_ERROR_INVALID_IMAGE,
    CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU,
    CUresult::CUDA_ERROR_INVALID_PTX,
    CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
];

pub(super) struct Module {
    pub(super) raw: sys::CUmodule,
    /// Whether its kernels begin with `IN_PIECES`.
    pub(super) is_portable: bool,
    context: Rc<Context>,
}

pub(super) struct Kernel {
    pub(super) raw: sys::CUfunction,
    pub(super) module: Rc<Module>,
    parameter_bytes: OnceCell<Vec<usize>>,
    /// The dynamic shared memory that the driver has been asked to allow.
    pub(super) allowed_shared: Cell<u32>,
    /// Whether it may start before the kernel before it has ended.
    pub(super) starts_early: Cell<bool>,
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and none of its kernels runs.
        (self.context).release_when_idle(|| unsafe { call!(cuModuleUnload(self.raw)) });
    }
}

impl Cuda {
    fn load_module(&self, binary: &[u8], is_portable: bool) -> Result<Object> {
        let context = self.enter()?;
        // PTX text must end in a NUL.
        let (image, mut log) = ([binary, &[0]].concat(), vec![0_u8; 8192]);
        let mut keys = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut c_void];
        // SAFETY: there is a value for each of the two options, and the log has the room that it says.
        let loaded = out(|module| unsafe {
            let (image, keys) = (image.as_ptr().cast(), keys.as_mut_ptr());
            call!(cuModuleLoadDataEx(
                module,
                image,
                2,
                keys,
                values.as_mut_ptr()
            ))
        });
        match loaded {
            Ok(raw) => Ok(Object::new(Rc::new(Module {
                raw,
                is_portable,
                context,
            }))),
            Err(Error::Call { code, status, .. })
                if REFUSALS.map(|refusal| refusal as i32).contains(&code) =>
            {
                let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
                let log = crate::text::clean(log.to_string_lossy().trim());
                Err(Error::Build { status, log })
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn kernel_fact(
        &self,
        kernel: &Object,
        what: sys::CUfunction_attribute,
    ) -> Result<u32> {
        self.context.enter()?;
        let kernel = kernel.get::<Kernel>().raw;
        // SAFETY: the kernel is alive, and the call stores one number.
        Ok(out(|value| unsafe { call!(cuFuncGetAttribute(value, what, kernel)) })? as u32)
    }
}

impl Kernel {
    /// The sizes of the first `count` parameters, or of fewer if the kernel has no more. Drivers
    /// before CUDA 12.4 do not say. Asking beyond the last is an error, which sanitizers report.
    pub(super) fn parameter_bytes(&self, count: usize) -> Option<&[usize]> {
        let ask = |index| {
            // SAFETY: the kernel is alive, and the call stores two numbers.
            out(|size| unsafe { call!(cuFuncGetParamInfo(self.raw, index, &mut 0, size)) }).ok()
        };
        let sizes = (self.parameter_bytes).get_or_init(|| (0..count).map_while(ask).collect());
        Some(&sizes[..]).filter(|sizes| !sizes.is_empty())
    }
}

impl Cuda {
    /// Puts programs into the kernel cache, on all cores. Each that fails will say why when it is built.
    pub(crate) fn compile_ahead(&self, programs: &[(Source, String)]) -> Result<()> {
        let compiler = self.compiler()?;
        (programs.par_iter()).for_each(|(source, options)| drop(compiler.compile(source, options)));
        Ok(())
    }
}

impl Programs for Cuda {
    fn build(&self, source: &Source, options: &str) -> Result<Object> {
        let binary = self.compiler()?.compile(source, options)?;
        self.load_module(&binary, matches!(source, Source::Portable(_)))
    }

    fn load(&self, binary: &[u8]) -> Result<Object> {
        self.load_module(binary, false)
    }

    fn kernel(&self, program: &Object, name: &str) -> Result<Object> {
        self.context.enter()?;
        let (module, name) = (
            program.get::<Rc<Module>>(),
            c_string("the kernel's name", name)?,
        );
        // SAFETY: the module is alive, the name ends in a NUL, and the call stores one handle.
        let raw = out(|to| unsafe { call!(cuModuleGetFunction(to, module.raw, name.as_ptr())) })?;
        Ok(Object::new(Kernel {
            raw,
            module: Rc::clone(module),
            parameter_bytes: OnceCell::new(),
            allowed_shared: Cell::new(0),
            starts_early: Cell::new(false),
        }))
    }

    fn max_group(&self, kernel: &Object) -> Result<usize> {
        Ok(self.kernel_fact(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize)
    }

    fn local_memory(&self, kernel: &Object) -> Result<Bytes> {
        Ok(Bytes(
            self.kernel_fact(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?
                .into(),
        ))
    }

    fn launch(&self, queue: &Object, dispatch: &Dispatch) -> Result<Option<Object>> {
        self.enqueue(queue, dispatch)
    }
}
