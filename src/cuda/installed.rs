//! Where CUDA's driver, NVRTC and headers may be installed.

use std::env::{current_exe, home_dir, split_paths, var_os};
use std::path::{Path, PathBuf};

pub(super) const DRIVER: &str = if cfg!(windows) {
    "nvcuda.dll"
} else {
    "libcuda.so.1"
};

/// Names the one NVRTC library to use.
pub(super) const CHOSEN_NVRTC: &str = "GPUGAUGE_NVRTC";

/// Names for the system's own search, newest first.
const NVRTC_NAMES: [&str; 3] = match cfg!(windows) {
    true => [
        "nvrtc64_130_0.dll",
        "nvrtc64_120_0.dll",
        "nvrtc64_112_0.dll",
    ],
    false => ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"],
};

/// Below a toolkit or a Python environment.
const FOLDERS: &[&str] = match cfg!(windows) {
    true => &[
        "bin",
        "bin/x64",
        "Library/bin",
        "Lib/site-packages/nvidia/*/bin",
        "Lib/site-packages/nvidia/*/bin/x86_64",
        "Lib/site-packages/torch/lib",
    ],
    false => &["lib64", "lib", "lib/python3*/*-packages/nvidia/*/lib"],
};

fn matching(below: &Path, pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let below = glob::Pattern::escape(&below.to_string_lossy());
    let found = glob::glob(&format!("{below}/{pattern}"));
    found.into_iter().flatten().flatten()
}

/// gpugauge's own environment comes first, so that the wheel's extra is used if it is there.
fn prefixes() -> Vec<PathBuf> {
    let own = current_exe()
        .ok()
        .and_then(|program| Some(program.parent()?.to_owned()));
    let named = ["VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"];
    let path = var_os("PATH").unwrap_or_default();
    let above = |folder: PathBuf| Some(folder.parent()?.to_owned());
    let mut prefixes = Vec::from_iter(own.and_then(above));
    prefixes.extend(named.into_iter().filter_map(var_os).map(PathBuf::from));
    prefixes.extend(split_paths(&path).filter_map(above));
    prefixes.extend(home_dir().map(|home| home.join(".local")));
    prefixes.extend(matching(Path::new("/usr/local"), "cuda*"));
    prefixes.extend(["/opt/cuda", "/usr/local", "/usr"].map(PathBuf::from));
    // A relative one would load code from whatever folder the user is in.
    prefixes.retain(|prefix| prefix.is_absolute());
    prefixes
}

/// Every library that may be NVRTC, in the order to try them.
pub(super) fn nvrtc_candidates() -> Vec<PathBuf> {
    if let Some(chosen) = var_os(CHOSEN_NVRTC).filter(|chosen| !chosen.is_empty()) {
        return vec![chosen.into()];
    }
    let mut found = indexmap::IndexSet::new();
    for prefix in prefixes() {
        for name in NVRTC_NAMES {
            let in_folder = |folder| matching(&prefix, &format!("{folder}/{name}"));
            found.extend(FOLDERS.iter().flat_map(in_folder));
        }
    }
    found
        .into_iter()
        .chain(NVRTC_NAMES.map(PathBuf::from))
        .collect()
}

/// The libraries of built-in functions that lie beside an NVRTC.
pub(super) fn companions_of(nvrtc: &Path) -> impl Iterator<Item = PathBuf> {
    let pattern = if cfg!(windows) {
        "nvrtc-builtins64_*.dll"
    } else {
        "libnvrtc-builtins.so.*"
    };
    let folder = nvrtc
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    folder
        .into_iter()
        .flat_map(move |folder| matching(folder, pattern))
}

/// The folders of headers such as `cuda_fp16.h`: those that came with this NVRTC, or else the
/// first toolkit's.
pub(super) fn toolkit_headers(nvrtc: &Path) -> Vec<PathBuf> {
    // Python's packages for CUDA 12 each have a folder of their own.
    let places = ["include", "targets/*/include", "cuda_runtime/include"];
    let around = nvrtc.ancestors().skip(2).take(2).map(Path::to_owned);
    let mut roots = around.filter(|root| root.is_absolute()).chain(prefixes());
    let found = roots.find_map(|root| {
        let mut folders = places.iter().flat_map(|place| matching(&root, place));
        let main = folders.find(|folder| folder.join("cuda_fp16.h").exists())?;
        let further = ["cuda_nvcc/include", "cuda_cccl/include"].map(|name| root.join(name));
        Some([main.join("cccl"), main].into_iter().chain(further))
    });
    (found.into_iter().flatten().filter(|folder| folder.is_dir())).collect()
}
