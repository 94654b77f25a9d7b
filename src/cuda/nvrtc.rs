//! NVRTC, NVIDIA's compiler as a library. It needs no GPU.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr;

use libloading::Library;

use super::installed::companions_of;
use super::library::{load, symbol};
use crate::backend::{Error, Result, c_string};
use crate::text::clean;

/// An invalid option, and an error in the source.
const REFUSALS: [i32; 2] = [5, 6];

#[derive(Clone, Debug)]
pub(super) struct Nvrtc {
    library: &'static Library,
    pub(super) path: PathBuf,
    pub(super) version: [u32; 2],
    /// The compute capabilities that it compiles for, as in 90.
    pub(super) architectures: Vec<u32>,
}

/// A file's name and content.
pub(super) type File<'a> = (&'a str, &'a str);

#[derive(Clone, Copy, Debug)]
pub(super) struct Input<'a> {
    pub(super) main: File<'a>,
    pub(super) headers: &'a [File<'a>],
    pub(super) options: &'a [String],
    /// Kernels, as C++ names them. A template is compiled only if it is named here.
    pub(super) names: &'a [String],
}

/// Calls a function by name. Each argument is given with its type.
macro_rules! call {
    ($library:expr, $name:expr $(, $argument:expr => $type:ty)*) => {
        symbol::<unsafe extern "C" fn($($type),*) -> i32>($library, $name)
            .and_then(|function| status($library, $name, function($($argument),*)))
    };
}

fn status(library: &'static Library, call: &'static str, code: i32) -> Result<()> {
    if code == 0 {
        return Ok(());
    }
    type Describe = unsafe extern "C" fn(i32) -> *const c_char;
    // SAFETY: this is the function's type, and it gives a lasting text for every code.
    let name = unsafe { CStr::from_ptr(symbol::<Describe>(library, "nvrtcGetErrorString")?(code)) };
    let status = format!("{} ({code})", name.to_string_lossy());
    Err(Error::Call { call, code, status })
}

struct Program {
    library: &'static Library,
    raw: *mut c_void,
}

impl Program {
    /// What one function gives, whose size another says.
    fn output(&self, [size_function, function]: [&'static str; 2]) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: every such pair has these types, and there is room for the size that was said.
        unsafe {
            call!(self.library, size_function, self.raw => *mut c_void, &raw mut size => *mut usize)?;
            let mut bytes = vec![0; size];
            call!(self.library, function, self.raw => *mut c_void, bytes.as_mut_ptr() => *mut u8)?;
            Ok(bytes)
        }
    }

    fn mangled(&self, name: &CStr) -> Result<String> {
        let mut mangled = ptr::null();
        // SAFETY: this is the function's type, and its text lives as long as the program.
        unsafe {
            call!(self.library, "nvrtcGetLoweredName", self.raw => *mut c_void,
                name.as_ptr() => *const c_char, &raw mut mangled => *mut *const c_char)?;
            Ok(CStr::from_ptr(mangled).to_string_lossy().into_owned())
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: this is the function's type, and the program is ours.
        let _ = unsafe {
            call!(self.library, "nvrtcDestroyProgram", &raw mut self.raw => *mut *mut c_void)
        };
    }
}

fn pointers(texts: &[CString]) -> Vec<*const c_char> {
    texts.iter().map(|text| text.as_ptr()).collect()
}

impl Nvrtc {
    pub(super) fn open(path: &Path) -> Result<Self> {
        // It opens them by name later, which finds them only if they are already loaded.
        for companion in companions_of(path) {
            let _ = load(companion.as_os_str());
        }
        let library = load(path.as_os_str())?;
        let ([mut major, mut minor], mut count) = ([0; 2], 0);
        // SAFETY: these are the functions' types, and the list has the length that was said.
        unsafe {
            call!(library, "nvrtcVersion", &raw mut major => *mut u32, &raw mut minor => *mut u32)?;
            call!(library, "nvrtcGetNumSupportedArchs", &raw mut count => *mut u32)?;
            let mut architectures = vec![0; count as usize];
            call!(library, "nvrtcGetSupportedArchs", architectures.as_mut_ptr() => *mut u32)?;
            Ok(Self {
                library,
                path: path.to_owned(),
                version: [major, minor],
                architectures,
            })
        }
    }

    /// Gives machine code if the options name a real architecture, and otherwise PTX text. Also
    /// gives the mangled form of each of the input's names.
    pub(super) fn compile(&self, input: &Input) -> Result<(Vec<u8>, Vec<String>)> {
        let Input {
            main,
            headers,
            options,
            ..
        } = *input;
        let files = || [&main].into_iter().chain(headers);
        let names = files().map(|file| c_string("a file's name", file.0));
        let texts = files().map(|file| c_string("the source", file.1));
        let flags = options
            .iter()
            .map(|option| c_string("a build option", option));
        let wanted = input
            .names
            .iter()
            .map(|name| c_string("a kernel's name", name));
        let wanted = wanted.collect::<Result<Vec<_>>>()?;
        let [names, texts, flags]: [Vec<_>; 3] = [
            names.collect::<Result<_>>()?,
            texts.collect::<Result<_>>()?,
            flags.collect::<Result<_>>()?,
        ];
        let [names, texts, flags] = [&names, &texts, &flags].map(|list| pointers(list));
        type List = *const *const c_char;
        let (library, mut raw) = (self.library, ptr::null_mut());
        // SAFETY: these are the functions' types, every text ends in a NUL, and each list has the
        // length that is given with it.
        let (program, compiled) = unsafe {
            call!(library, "nvrtcCreateProgram", &raw mut raw => *mut *mut c_void,
                texts[0] => *const c_char, names[0] => *const c_char, headers.len() as i32 => i32,
                texts[1..].as_ptr() => List, names[1..].as_ptr() => List)?;
            let program = Program { library, raw };
            for name in &wanted {
                call!(library, "nvrtcAddNameExpression", raw => *mut c_void, name.as_ptr() => *const c_char)?;
            }
            let compiled = call!(library, "nvrtcCompileProgram", raw => *mut c_void,
                flags.len() as i32 => i32, flags.as_ptr() => List);
            (program, compiled)
        };
        match compiled {
            Ok(()) => {
                let mut code = program.output(["nvrtcGetCUBINSize", "nvrtcGetCUBIN"])?;
                if code.is_empty() {
                    code = program.output(["nvrtcGetPTXSize", "nvrtcGetPTX"])?;
                }
                let mangled = wanted.iter().map(|name| program.mangled(name));
                Ok((code, mangled.collect::<Result<_>>()?))
            }
            Err(Error::Call { code, status, .. }) if REFUSALS.contains(&code) => {
                let log = program.output(["nvrtcGetProgramLogSize", "nvrtcGetProgramLog"])?;
                let log = clean(&String::from_utf8_lossy(&log)).trim().to_owned();
                Err(Error::Build { status, log })
            }
            Err(error) => Err(error),
        }
    }
}
