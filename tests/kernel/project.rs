//! A folder with a small spec and its source, for tests to alter.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::layer::{self, Quirk, Run};

const SPEC: &str = r#"format_version = 1
source = "twice.cl"
kernel = "twice"
global = "n"
group = 8
bytes = "8 * n"
args = [
  { name = "y", kind = "out", type = "float", count = "n" },
  { name = "x", kind = "in", type = "float", count = "n" },
  { name = "n", kind = "scalar", type = "uint", value = "n" },
]
[axes]
n = 60
[reference]
kernel = "plain"
"#;

const SOURCE: &str = "kernel void twice(global float *y, global float *x, uint n)
{
    uint i = get_global_id(0);
    if (i < n) y[i] = 2 * x[i];
}
kernel void plain(global float *y, global float *x, uint n)
{
    uint k = get_global_id(0);
    if (k < n) y[k] = x[k] + x[k];
}
";

/// The statement that does the kernel's work.
pub const BODY: &str = "if (i < n) y[i] = 2 * x[i];";
pub const REFERENCE: &str = "[reference]\nkernel = \"plain\"\n";

pub struct Project(TempDir);

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The command for a spec, with the fewest samples.
pub fn quick(spec: &Path, quirks: &[Quirk]) -> Command {
    let mut command = layer::gpugauge(quirks);
    command.arg("kernel").arg(spec).args(["--profile", "smoke"]);
    command
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("my kernels é").tempdir();
        let project = Self(folder.unwrap());
        project.file("spec.toml", SPEC).file("twice.cl", SOURCE)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn replace(self, name: &str, old: &str, new: &str) -> Self {
        let text = self.text(name);
        assert!(text.contains(old), "{name} has no {old}");
        self.file(name, text.replace(old, new))
    }

    pub fn spec(self, old: &str, new: &str) -> Self {
        self.replace("spec.toml", old, new)
    }

    pub fn source(self, old: &str, new: &str) -> Self {
        self.replace("twice.cl", old, new)
    }

    /// Adds keys to the buffer of this kind.
    pub fn keys(self, kind: &str, keys: &str) -> Self {
        let kind = format!("kind = \"{kind}\"");
        self.spec(&kind, &format!("{kind}, {keys}"))
    }

    /// Sweeps the macro `MODE`, which the reference sees as 0.
    pub fn modes(self, values: &str) -> Self {
        self.spec(
            "[axes]",
            &format!("options = '-DMODE={{mode}}'\n[axes]\nmode = {values}"),
        )
        .spec(REFERENCE, &format!("{REFERENCE}options = '-DMODE=0'"))
    }

    pub fn command(&self, quirks: &[Quirk]) -> Command {
        quick(&self.path("spec.toml"), quirks)
    }

    pub fn run(&self, quirks: &[Quirk]) -> Run {
        Run::of(&mut self.command(quirks))
    }

    #[track_caller]
    pub fn passes(&self, quirks: &[Quirk]) {
        assert_checked(&self.run(quirks));
    }

    /// The one case is wrong, has no figure, and gives this reason.
    #[track_caller]
    pub fn is_wrong(&self, quirks: &[Quirk], cause: &str) {
        let run = self.run(quirks);
        let result = &run.results()[0];
        assert_eq!(statuses(&run), ["wrong"], "{quirks:?}: {result}");
        assert!(reason(result).contains(cause), "{quirks:?}: {result}");
        assert!(result["value"].is_null());
        assert_eq!(run.exit, Some(1));
    }

    #[track_caller]
    pub fn is_refused(&self, cause: &str) {
        assert_refused(&mut self.command(&[]), cause);
    }
}

#[track_caller]
pub fn assert_refused(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(stderr.contains(cause), "no `{cause}` in: {stderr}");
    assert_eq!(output.status.code(), Some(2), "{stderr}");
    assert!(output.stdout.is_empty());
}

#[track_caller]
pub fn assert_checked(run: &Run) {
    for result in run.results() {
        assert_eq!(result["status"], "passed", "{result}");
        assert!(result["value"].as_f64() > Some(0.0) && result["unchecked"].is_null());
    }
    assert_eq!(run.exit, Some(0), "{}", run.stderr);
}

pub fn statuses(run: &Run) -> Vec<&str> {
    let results = run.results().iter();
    results.map(|r| r["status"].as_str().unwrap()).collect()
}

/// How often the log of [`Quirk::Log`] shows a launch of this kernel.
pub fn launches_of(kernel: &str, log: &str) -> usize {
    let is_one =
        |line: &&str| line.split(' ').skip_while(|word| *word != "launch").nth(1) == Some(kernel);
    log.lines().filter(is_one).count()
}

/// The winner of each problem.
pub fn winners(run: &Run) -> Vec<&Value> {
    let rankings = run.record["rankings"].as_array().into_iter().flatten();
    (rankings.map(|ranking| &run.results()[ranking["best"].as_u64().unwrap() as usize])).collect()
}

pub fn reason(result: &Value) -> &str {
    result["reason"].as_str().unwrap_or_default()
}

pub fn figure(result: &Value, name: &str) -> f64 {
    let mut figures = result["details"]["figures"].as_array().unwrap().iter();
    let found = figures.find(|figure| figure["name"] == name);
    found.unwrap()["value"].as_f64().unwrap()
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual / expected - 1.0).abs() < 0.01,
        "{actual} {expected}"
    );
}
