//! The CUDA back end, on the stand-in driver in `tests/layer`.

#[path = "../common/layer.rs"]
mod layer;
#[path = "../common/table.rs"]
mod table;

mod commands;
mod faults;
mod nvrtc;
mod other_users;
mod pairs;
mod user_kernels;
mod vendor;

use std::path::Path;
use std::process::Command;

use layer::{CUDA_CARD, Quirk};

fn on_card(quirks: &[Quirk]) -> Vec<Quirk> {
    [quirks, &CUDA_CARD].concat()
}

/// `words` are separated by spaces.
fn command(quirks: &[Quirk], words: &str) -> Command {
    let mut command = layer::gpugauge(&on_card(quirks));
    command.args(words.split(' '));
    command
}

/// A command whose kernels the real NVRTC compiles. The stand-in driver runs none of them.
fn with_real_nvrtc(quirks: &[Quirk], words: &str) -> Command {
    let environment = Path::new(env!("CARGO_TARGET_TMPDIR")).join("nvrtc");
    assert!(environment.exists(), "scripts/ensure-nvrtc has been run");
    let mut command = command(quirks, words);
    (command.env_remove("GPUGAUGE_NVRTC")).env("VIRTUAL_ENV", environment);
    command
}

/// The exit status, and all that was printed, with each run of white space as one space.
fn printed(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let words = Vec::from_iter(text.split_whitespace());
    (output.status.code().unwrap(), words.join(" "))
}
