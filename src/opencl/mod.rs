//! The OpenCL back end. It opens the loader, or one driver, at run time.

mod buffer;
mod call;
mod capabilities;
mod context;
mod handle;
mod image;
pub(crate) mod installed;
mod launch;
mod parameters;
mod platform;
mod program;
mod queue;
mod runtime;
mod sampler;
mod svm;
mod vendor_facts;

pub(crate) use capabilities::Precision;
pub(crate) use context::OpenCl;
pub(crate) use platform::{count_devices, describe_device, platform_names};
