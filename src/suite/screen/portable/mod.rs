//! Writes the screen's kernels in OpenCL C, for every device that does not take PTX.

mod arithmetic;
mod memory;
mod vendors;

use super::design::{Code, Design, Instruction, MULTIPLIER, PASSES, SAMPLED_GROUPS, WINDOW_MASK};
use super::float::{F16, F32, F64};
use super::part::Part;
use super::reference::{Expected, Lane};
use super::{Plan, no_kernel};
use crate::record::Device;

pub(super) fn plan(part: Part, device: &Device) -> Plan {
    let (is_software, has) = (device.is_software(), |name| device.has_extension(name));
    let items = if is_software { 32 } else { 256 }.min(1 << device.max_group.max(1).ilog2());
    let design = match part {
        Part::Fp32 => Some(arithmetic::floats(F32)),
        Part::Fp64 => has("cl_khr_fp64").then(|| arithmetic::floats(F64)),
        Part::Fp16 => has("cl_khr_fp16").then(|| arithmetic::floats(F16)),
        Part::Integers => Some(arithmetic::integers(device)),
        Part::SpecialFunctions => Some(arithmetic::special_functions()),
        Part::Conversions => Some(arithmetic::conversions(device)),
        Part::Lanes if is_software => None,
        Part::Lanes => match vendors::lanes(device) {
            None => return no_kernel(),
            design => design,
        },
        Part::Bf16 | Part::Matrix(_) | Part::MatrixFp4 => match vendors::matrix(part, device) {
            None if vendors::is_out_of_reach(part, device) => return no_kernel(),
            design => design,
        },
        Part::Registers => (!is_software).then(memory::registers),
        Part::LocalMemory => Some(memory::local(device, items)),
        Part::L1Cache => Some(memory::l1_cache()),
        Part::ConstantCache => (!is_software).then(memory::constant_cache),
        Part::Textures => (!is_software && device.max_image.is_some()).then(memory::textures),
        Part::L2Atomics => Some(memory::l2_atomics()),
    };
    let Some(mut design) = design else {
        return Plan::Absent;
    };
    if !device.needs_wide_vectors() {
        design.vector = 1;
    }
    design.items = items.max(design.vector);
    design.groups_a_unit = 4;
    Plan::Try(vec![(code(part, &design), design)])
}

/// An instruction whose code is an expression of one word.
fn expression(name: &str, code: &str, expect: impl Fn(&Lane) -> Expected + 'static) -> Instruction {
    statement(name, &format!("r[0] = {code}"), expect)
}

fn statement(name: &str, code: &str, expect: impl Fn(&Lane) -> Expected + 'static) -> Instruction {
    Instruction::new(code, expect).named(name).main()
}

fn code(part: Part, design: &Design) -> Code {
    let rows = design.result_rows();
    let check = |(index, one): (usize, &Instruction)| {
        format!(
            "CHECK({index}, {}, {}, {}) ",
            rows[index], one.words, one.code
        )
    };
    let definitions = [
        ("NAME", part.kernel_name()),
        ("VECTOR", design.vector.to_string()),
        ("LANES_OF_GROUP", design.items.to_string()),
        ("WIDTH", design.width.to_string()),
        ("COUNT", design.instructions.len().to_string()),
        ("ROWS", rows[rows.len() - 1].to_string()),
        ("PASSES", PASSES.to_string()),
        ("MULTIPLIER", format!("{MULTIPLIER}u")),
        ("WINDOW_MASK", WINDOW_MASK.to_string()),
        ("SAMPLED_GROUPS", SAMPLED_GROUPS.to_string()),
        ("PARAMETERS", memory::parameters(design.extra).to_owned()),
        ("PROLOGUE", design.prologue.clone()),
        (
            "INSTRUCTIONS",
            design.instructions.iter().enumerate().map(check).collect(),
        ),
    ];
    let lines = definitions.map(|(name, value)| format!("#define {name} {value}\n"));
    Code::OpenCl(lines.concat() + &design.globals + include_str!("screen.cl"))
}
