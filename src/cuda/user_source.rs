//! Compiles a user's CUDA C++. That needs no context, so it can run while the card is timed.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::compiler::Compiler;
use super::installed::toolkit_headers;
use super::nvrtc::Input;
use super::{cache, context, signature};
use crate::backend::{Error, Parameter, Result};
use crate::record::Device;

const PRELUDE: &str = "gpugauge_prelude.h";
const STANDARD_HEADERS: [&str; 18] = [
    "assert.h",
    "cassert",
    "cfloat",
    "climits",
    "cmath",
    "cstddef",
    "cstdint",
    "cstdio",
    "cstdlib",
    "cuda.h",
    "cuda_runtime.h",
    "device_launch_parameters.h",
    "float.h",
    "limits.h",
    "math.h",
    "stdint.h",
    "stdio.h",
    "stdlib.h",
];
/// What NVRTC's log calls the place of the kernels' names.
const NAME_MAP: &str = "__nv_name_map";

/// Includes are found from the current folder.
#[derive(Debug)]
pub(crate) struct UserSource<'a> {
    /// For the log.
    pub(crate) name: &'a str,
    pub(crate) text: &'a str,
    pub(crate) options: &'a str,
    /// Expressions in C++, such as `scale<float, 4>`.
    pub(crate) kernels: &'a [&'a str],
    /// Where the processes of one run share their work. A later run may find other headers.
    pub(crate) cache: &'a Path,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CompiledKernel {
    /// Its name in the code.
    pub(crate) symbol: String,
    signature: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Refusal {
    /// The compiler's words on a name that means no one kernel.
    NoSuchKernel(String),
    /// The same on static shared memory that no card allows.
    TooMuchSharedMemory(String),
    Build {
        status: String,
        log: String,
    },
}

/// The code, and the kernels in the order that they were asked for.
pub(crate) type Compiled = std::result::Result<(Vec<u8>, Vec<CompiledKernel>), Refusal>;

impl CompiledKernel {
    pub(crate) fn parameters(&self) -> Vec<Parameter> {
        signature::parameters_in(&self.signature)
    }
}

impl UserSource<'_> {
    /// A refusal is cached too, since it may have taken as long as a success.
    pub(crate) fn compile_for(&self, device: &Device) -> Result<Compiled> {
        type Head = std::result::Result<Vec<CompiledKernel>, Refusal>;
        let key = format!("{:?}", (self, device.compute_capability));
        // A line of JSON, and then the code.
        let stored = cache::get_or_make_in(self.cache, &key, || {
            let (head, code): (Head, _) = match self.compile(&context::compiler_for(device)?) {
                Ok((code, kernels)) => (Ok(kernels), code),
                Err(Error::Build { status, log }) => (Err(Refusal::of(status, log)), Vec::new()),
                Err(error) => return Err(error),
            };
            let head = serde_json::to_vec(&head).expect("it has only text keys");
            Ok([head, code].join(&b'\n'))
        })?;
        let mut parts = stored.splitn(2, |&byte| byte == b'\n');
        let head: Head = serde_json::from_slice(parts.next().unwrap_or_default())
            .map_err(|error| Error::Invalid(format!("a cached kernel is damaged: {error}")))?;
        Ok(head.map(|kernels| (parts.next().unwrap_or_default().to_vec(), kernels)))
    }

    fn compile(&self, compiler: &Compiler) -> Result<(Vec<u8>, Vec<CompiledKernel>)> {
        let mut options = compiler.options(self.options)?;
        options.push(format!("--pre-include={PRELUDE}"));
        options.extend(["-I.", "--device-as-default-execution-space"].map(String::from));
        let toolkit = toolkit_headers(&compiler.nvrtc.path).into_iter();
        options.extend(toolkit.map(|folder| format!("-I{}", folder.display())));
        let stand_ins = STANDARD_HEADERS.map(|name| (name, include_str!("user_headers.cu")));
        let prelude = [(PRELUDE, include_str!("user_prelude.cu"))];
        let both = |kernel: &&str| [(*kernel).to_owned(), signature::probe_for(kernel)];
        let (code, mangled) = compiler.nvrtc.compile(&Input {
            main: (self.name, self.text),
            headers: &[&stand_ins[..], &prelude].concat(),
            options: &options,
            names: &Vec::from_iter(self.kernels.iter().flat_map(both)),
        })?;
        let kernel = |[symbol, signature]: &[String; 2]| CompiledKernel {
            symbol: symbol.clone(),
            signature: signature.clone(),
        };
        Ok((code, mangled.as_chunks().0.iter().map(kernel).collect()))
    }
}

impl Refusal {
    fn of(status: String, log: String) -> Self {
        let first = log.lines().find(|line| line.contains("error"));
        let (place, words) = (first.and_then(|line| line.split_once(": "))).unwrap_or_default();
        let words = words.trim_start_matches("error: ").to_owned();
        if place.starts_with(NAME_MAP) {
            Self::NoSuchKernel(words)
        } else if words.contains("too much shared data") {
            Self::TooMuchSharedMemory(words)
        } else {
            Self::Build { status, log }
        }
    }
}
