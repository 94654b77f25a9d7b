//! Modules and launches. A kernel in machine code or PTX does no work, and only leaves its trace.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::devices::{current, device_of};
use super::graphs::run_or_capture;
use super::memory::{buffer_over, holding};
use super::streams::of_current_context;
use super::{INVALID_VALUE, Outcome, created, give, nvrtc, text, translated};
use crate::case::is_trace;
use crate::query::{array, ask_number, ask_text, host_bytes};
use crate::state::log;

const INVALID_PTX: i32 = 218;
const NOT_FOUND: i32 = 500;
const NOT_SUPPORTED: i32 = 801;
/// `first_group` in `portable.cu`.
const FIRST_GROUP_BYTES: usize = 12;

enum Code {
    Program(cl_program),
    /// The names of the kernels in machine code.
    Entries(Vec<String>),
    Ptx(String),
}

struct Module {
    code: Code,
    constant_space: [u128; 512],
}

#[derive(Clone, Copy)]
enum Parameter {
    Global,
    Local,
    Constant,
    Image,
    Value(usize),
}

struct Kernel {
    /// None if it does no work.
    runs: Option<(cl_kernel, Vec<Parameter>)>,
    module: *const Module,
}

/// A module or a kernel, which is never freed.
fn object<'a, T>(handle: *const T) -> &'a T {
    &array(handle, 1)[0]
}

fn build(options: &str, kernels: &str) -> Outcome<cl_program> {
    let kernels = match kernels.split_once("#line 1\n") {
        Some((prelude, own)) if own.contains("ldmatrix") => [prelude, include_str!("mma.cl")],
        _ => [kernels, ""],
    };
    let portable = include_str!("../../../../src/opencl/portable.cl");
    let source = CString::new(portable.to_owned() + &kernels.concat()).unwrap();
    let options = CString::new(format!("{options} -cl-kernel-arg-info")).unwrap();
    let (context, mut source) = (current()?, source.as_ptr());
    let program = created(|s| {
        opencl!(clCreateProgramWithSource(
            context,
            1,
            &raw mut source,
            null(),
            s
        ))
    })?;
    match opencl!(clBuildProgram(
        program,
        1,
        &device_of(context),
        options.as_ptr(),
        None,
        null_mut()
    )) {
        CL_BUILD_PROGRAM_FAILURE => Err(INVALID_PTX),
        status => translated(status).map(|()| program),
    }
}

fn code_of(image: *const c_char) -> Outcome<Code> {
    let start = text(image);
    if let Some((options, kernels)) = start
        .strip_prefix(nvrtc::MARK)
        .and_then(|rest| rest.split_once('\n'))
    {
        return build(options, kernels).map(Code::Program);
    } else if start.contains(".entry screen_") {
        // A kernel that does no work would make every soak wrong.
        return Err(INVALID_PTX);
    } else if !start.starts_with("\x7fELF") {
        return Ok(Code::Ptx(start));
    }
    // The names of the sections come before their table, whose offset is here.
    let offset = array(image.cast::<u8>(), 48)[40..].try_into().unwrap();
    let names = array(image.cast(), usize::from_le_bytes(offset));
    let names = String::from_utf8_lossy(names);
    let entries = names
        .split('\0')
        .filter_map(|name| name.strip_prefix(".text."));
    let entries = Vec::from_iter(entries.map(String::from));
    entries
        .iter()
        .for_each(|name| log(format_args!("entry {name}")));
    Ok(Code::Entries(entries))
}

/// As `leave_trace` in `prelude.cl` would, for a kernel whose parameters begin with `TRACED`.
fn leave_trace(values: &[*const c_void], [x, y, z]: [u32; 3], queue: cl_command_queue) -> Outcome {
    let first = object(values[0].cast::<[[u8; 4]; 3]>()).map(u32::from_ne_bytes);
    let address = usize::from_ne_bytes(*object(values[1].cast()));
    let Some((trace, _)) = holding(address, 1)
        .ok()
        .filter(|(of, _)| is_trace(of.buffer as _))
    else {
        return Ok(());
    };
    translated(opencl!(clFinish(queue)))?;
    let launch = u32::from_ne_bytes(*object(values[2].cast()));
    let (slots, _) = host_bytes(address as _, trace.size).as_chunks_mut();
    let start = first[0] + x * (first[1] + y * first[2]);
    for group in start..start + x * y * z {
        let slot = &mut slots[group as usize % (trace.size / 4)];
        *slot = u32::from_ne_bytes(*slot).wrapping_add(launch).to_ne_bytes();
    }
    Ok(())
}

fn parameter(kernel: cl_kernel, index: u32) -> Parameter {
    let ask = |name| move |r, v, s| opencl!(clGetKernelArgInfo(kernel, index, name, r, v, s));
    let space = ask_number(ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)) as u32;
    match (space, ask_text(ask(CL_KERNEL_ARG_TYPE_NAME)).as_str()) {
        (_, "image2d_t") => Parameter::Image,
        (CL_KERNEL_ARG_ADDRESS_GLOBAL, _) => Parameter::Global,
        (CL_KERNEL_ARG_ADDRESS_LOCAL, _) => Parameter::Local,
        (CL_KERNEL_ARG_ADDRESS_CONSTANT, _) => Parameter::Constant,
        (_, "uint" | "int" | "float") => Parameter::Value(4),
        (_, "bits64" | "ulong" | "uint2" | "double") => Parameter::Value(8),
        (_, "uint4") => Parameter::Value(16),
        (_, other) => panic!("the size of `{other}` is not known"),
    }
}

impl Parameter {
    fn bytes(self) -> usize {
        match self {
            Self::Global => 8,
            Self::Local | Self::Constant => 4,
            Self::Image => 16,
            Self::Value(bytes) => bytes,
        }
    }
}

/// Gives the buffers that it made for the launch.
fn set_arguments(of: &Kernel, values: &[*const c_void], shared: usize) -> Outcome<Vec<cl_mem>> {
    let ((kernel, parameters), mut made) = (of.runs.as_ref().unwrap(), Vec::new());
    for (index, (parameter, &value)) in parameters.iter().zip(values).enumerate() {
        let set =
            |bytes, value| translated(opencl!(clSetKernelArg(*kernel, index as u32, bytes, value)));
        let mut lend =
            |address, size| buffer_over(address, size).inspect(|&buffer| made.push(buffer));
        let buffer = match *parameter {
            Parameter::Global => {
                let address = usize::from_ne_bytes(*object(value.cast()));
                match holding(address, 1)?.0 {
                    own if own.context == current()?.addr() => own.buffer as cl_mem,
                    of_peer => lend(address, of_peer.size)?,
                }
            }
            Parameter::Constant => {
                let space = &object(of.module).constant_space;
                lend(space.as_ptr().expose_provenance(), size_of_val(space))?
            }
            other => {
                match other {
                    Parameter::Local => set(shared, null()),
                    Parameter::Image => set(8, value),
                    _ => set(other.bytes(), value),
                }?;
                continue;
            }
        };
        set(8, (&raw const buffer).cast())?;
    }
    Ok(made)
}

impl Kernel {
    /// Of the values that a launch reads. A kernel that does no work reads only `TRACED`.
    fn value_sizes(&self) -> Vec<usize> {
        let further = match &self.runs {
            Some((_, parameters)) => parameters.iter().map(|one| one.bytes()).collect(),
            None => vec![8, 4],
        };
        [vec![FIRST_GROUP_BYTES], further].concat()
    }
}

fn launch(
    of: *const Kernel,
    [[x, y, z], [i, j, k]]: [[u32; 3]; 2],
    shared: u32,
    queue: cl_command_queue,
    values: *const *const c_void,
) -> Outcome {
    let Some((kernel, parameters)) = &object(of).runs else {
        return match object(object(of).module).code {
            Code::Ptx(_) => Ok(()),
            Code::Entries(ref names)
                if names.iter().any(|name| name.contains("gpugauge9signature")) =>
            {
                log(format_args!(
                    "user's launch of {x}x{y}x{z} by {i}x{j}x{k} with {shared}"
                ));
                Ok(())
            }
            _ => leave_trace(array(values, 3), [x, y, z], queue),
        };
    };
    let (queue, values) = (
        of_current_context(queue)?,
        array(values, 1 + parameters.len()),
    );
    let made = set_arguments(object(of), &values[1..], shared as usize)?;
    let first = object(values[0].cast::<[[u8; 4]; 3]>()).map(u32::from_ne_bytes);
    let group = [i, j, k].map(|items| items as usize);
    let [offset, all] =
        [first, [x, y, z]].map(|groups| [0, 1, 2].map(|d| groups[d] as usize * group[d]));
    let [offset, all, group] = [&offset, &all, &group].map(|sides| sides.as_ptr());
    let status = opencl!(clEnqueueNDRangeKernel(
        queue,
        *kernel,
        3,
        offset,
        all,
        group,
        0,
        null(),
        null_mut()
    ));
    made.into_iter()
        .try_for_each(|buffer| translated(opencl!(clReleaseMemObject(buffer))))?;
    translated(status)
}

exported! {
    fn cuModuleLoadDataEx(module: *mut *mut Module, image: *const c_char, _: u32, _: usize, _: usize) {
        let loaded = Module { code: code_of(image)?, constant_space: [0; _] };
        give(module, Box::into_raw(Box::new(loaded)))
    }

    fn cuModuleGetGlobal_v2(address: *mut *const u128, bytes: *mut usize, module: *const Module, _: usize) {
        let space = &object(module).constant_space;
        give(address, space.as_ptr()).and(give(bytes, size_of_val(space)))
    }

    fn cuModuleGetFunction(function: *mut *mut Kernel, module: *const Module, name: *const c_char) {
        let runs = match &object(module).code {
            Code::Program(program) => {
                let kernel = created(|s| opencl!(clCreateKernel(*program, name, s)))?;
                let count = ask_number(|r, v, s| opencl!(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, r, v, s)));
                Some((kernel, (0..count as u32).map(|index| parameter(kernel, index)).collect()))
            }
            Code::Entries(names) if names.contains(&text(name)) => None,
            Code::Ptx(code) if code.contains(&format!(".entry {}(", text(name))) => None,
            _ => return Err(NOT_FOUND),
        };
        give(function, Box::into_raw(Box::new(Kernel { runs, module })))
    }

    fn cuFuncGetAttribute(value: *mut i32, attribute: i32, _: usize) {
        give(value, if attribute == 0 { 1024 } else { 0 })
    }

    fn cuFuncSetAttribute(_: usize, _: i32, _: i32) {
        Ok(())
    }

    fn cuFuncGetParamInfo(kernel: *const Kernel, index: usize, _: usize, bytes: *mut usize) {
        let (_, parameters) = object(kernel).runs.as_ref().ok_or(NOT_SUPPORTED)?;
        let mut sizes = [FIRST_GROUP_BYTES].into_iter().chain(parameters.iter().map(|p| p.bytes()));
        give(bytes, sizes.nth(index).ok_or(INVALID_VALUE)?)
    }

    fn cuOccupancyMaxActiveClusters(count: *mut u32, _: usize, groups: *const u32) {
        give(count, 4 / object(groups))
    }

    fn cuTensorMapEncodeTiled() {
        Ok(())
    }

    fn cuLaunchKernel(
        of: *const Kernel, x: u32, y: u32, z: u32, i: u32, j: u32, k: u32, shared: u32,
        queue: cl_command_queue, values: *const *const c_void, _: usize
    ) {
        run_or_capture(queue, (values, object(of).value_sizes()), move |queue, values| {
            launch(of, [[x, y, z], [i, j, k]], shared, queue, values)
        })
    }

    fn cuLaunchKernelEx(config: *const [u32; 10], of: *const Kernel, values: *const *const c_void, _: usize) {
        let [x, y, z, i, j, k, shared, ..] = *object(config);
        let queue = array(config.cast::<cl_command_queue>(), 5)[4];
        translated(cuLaunchKernel(of, x, y, z, i, j, k, shared, queue, values, 0))
    }
}
