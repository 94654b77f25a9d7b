//! Samplers.

use cl3::ext as sys;

use super::OpenCl;
use super::call::{call, create};
use super::handle::{Handle, raw};
use crate::backend::{Coordinates, Filter, Object, Outside, Result, Sampler};

impl OpenCl {
    pub(crate) fn sampler(&self, sampler: Sampler) -> Result<Object> {
        let is_normalized = (sampler.coordinates == Coordinates::Normalized).into();
        let addressing = match sampler.outside {
            Outside::Edge => sys::CL_ADDRESS_CLAMP_TO_EDGE,
            Outside::Zero => sys::CL_ADDRESS_CLAMP,
            Outside::Repeat => sys::CL_ADDRESS_REPEAT,
            Outside::Mirror => sys::CL_ADDRESS_MIRRORED_REPEAT,
        };
        let filter = match sampler.filter {
            Filter::Nearest => sys::CL_FILTER_NEAREST,
            Filter::Linear => sys::CL_FILTER_LINEAR,
        };
        let context = raw(&self.context);
        // SAFETY: the context is alive, and the new sampler's one reference is ours.
        unsafe {
            let made = create!(clCreateSampler(context, is_normalized, addressing, filter))?;
            Ok(Handle::object(made, |made| call!(clReleaseSampler(made))))
        }
    }
}
