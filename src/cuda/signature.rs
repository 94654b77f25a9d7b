//! The parameters of a user's kernel, from the mangled name that `user_prelude.cu` gives them.

use crate::backend::{Parameter, Space};
use crate::units::Bytes;

/// By their codes, from 1, under OpenCL's names.
const ELEMENTS: [&str; 12] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "bfloat16",
    "float", "double",
];

/// An expression in C++ whose mangled name describes the kernel.
pub(super) fn probe_for(kernel: &str) -> String {
    format!("gpugauge::signature<decltype(gpugauge::codes_of(&{kernel}))>")
}

/// Each code is mangled as in `Lj406E`.
pub(super) fn parameters_in(mangled: &str) -> Vec<Parameter> {
    let codes = mangled.split("Lj").skip(1);
    let codes = codes.filter_map(|rest| rest.split_once('E')?.0.parse::<usize>().ok());
    let parameter = |code: usize| {
        let element = (code % 100).checked_sub(1).and_then(|at| ELEMENTS.get(at));
        let (space, type_name) = match code / 100 {
            0 => (Space::Global, format!("{}*", element.unwrap_or(&"void"))),
            _ => (Space::Private, (*element.unwrap_or(&"struct")).to_owned()),
        };
        Parameter {
            name: String::new(),
            type_name,
            space,
            size: (space == Space::Private).then_some(Bytes(code as u64 / 100)),
        }
    };
    codes.map(parameter).collect()
}
