//! A benchmark's view of the run: its settings, its device and its programs.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::host_clock::{HostClock, SystemClock};
use super::trace::Trace;
use super::{Axis, CaseError, CaseRequest, Needs, OpenDevice, Result, SamplingPolicy, Supervisor};
use crate::gpu::{Context, Kernel, Memory, Program, Queue, Shape};
use crate::record::{Api, Device, DeviceKind, Profile};
use crate::units::Bytes;

/// As many as a compute unit of a GPU holds at once.
pub(super) const ITEMS_A_UNIT: usize = 2048;

/// One benchmark with one value of each axis, about to run on one device.
pub(crate) struct Case<'a> {
    pub(super) open_device: &'a OpenDevice,
    /// What the driver says, with the corrections found so far.
    device: &'a Device,
    pub(super) request: &'a CaseRequest,
    pub(super) supervisor: &'a dyn Supervisor,
    pub(super) host_clock: &'a dyn HostClock,
    pub(super) trace: Trace,
    policy: Cell<SamplingPolicy>,
    /// Whether the benchmark has sized anything by the count of compute units.
    pub(super) counts_units: Cell<bool>,
    pub(super) streams_drawn: Cell<u64>,
    /// Buffers to fill after warm-up, and the byte for each.
    pub(super) outputs: RefCell<Vec<(Weak<Memory>, u8)>>,
}

impl<'a> Case<'a> {
    /// Skips at once if the buffers that `axes` describe do not fit.
    pub(super) fn new(
        open_device: &'a OpenDevice,
        device: &'a Device,
        request: &'a CaseRequest,
        axes: &[Axis],
        supervisor: &'a dyn Supervisor,
    ) -> Result<Self> {
        for axis in axes {
            if let Some(value) = request.params.0.get(axis.name) {
                axis.needs(value).check(&open_device.device)?;
            }
        }
        Ok(Self {
            open_device,
            device,
            request,
            supervisor,
            host_clock: &SystemClock,
            trace: Trace::new(open_device)?,
            policy: Cell::new(SamplingPolicy::of(request.profile)),
            counts_units: Cell::new(false),
            streams_drawn: Cell::new(0),
            outputs: RefCell::default(),
        })
    }

    /// Lends `work` the same case on another device, which is open for that long.
    pub(crate) fn with_second_device<T>(
        &self,
        device: Device,
        work: impl FnOnce(&Case) -> Result<T>,
    ) -> Result<T> {
        let name = device.product();
        // That card's own cases say whether it is at fault. It may only be in an exclusive mode.
        let open = OpenDevice::open(device, self.api()).map_err(|error| match error {
            CaseError::Driver(_, cause) | CaseError::Failed(cause) | CaseError::Skipped(cause) => {
                CaseError::Skipped(format!(
                    "the second device, {name}, cannot be opened: {cause}"
                ))
            }
            other => other,
        })?;
        work(&Case::new(
            &open,
            &open.device,
            self.request,
            &[],
            self.supervisor,
        )?)
    }

    pub(crate) fn count(&self, axis: &Axis) -> u64 {
        let value = self.request.params.count(axis.name);
        value.expect("a request has a number for each numeric axis")
    }

    pub(crate) fn count_unless_auto(&self, axis: &Axis) -> Option<u64> {
        self.request.params.count(axis.name)
    }

    pub(crate) fn size(&self, axis: &Axis) -> Bytes {
        Bytes(self.count(axis))
    }

    pub(crate) fn choice(&self, axis: &Axis) -> &'a str {
        let value = self.request.params.text(axis.name);
        value.expect("a request has a word for each choice")
    }

    /// What the command sent beside the axes. None under `run`.
    pub(crate) fn input<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        Option::deserialize(&self.request.input).map_err(|error| {
            CaseError::Failed(format!("the worker cannot read its request: {error}"))
        })
    }

    /// Sends news to the command, and starts the case's deadline anew.
    pub(crate) fn report_progress(&self, news: &impl Serialize) {
        let news = serde_json::to_value(news).expect("news has only text keys");
        self.supervisor.progress(news);
    }

    pub(crate) fn api(&self) -> Api {
        self.request.api
    }

    pub(crate) fn profile(&self) -> Profile {
        self.request.profile
    }

    pub(crate) fn sampling_policy(&self) -> SamplingPolicy {
        let mut policy = self.policy.get();
        policy.stops_early &= !self.request.together;
        policy
    }

    pub(crate) fn set_sampling_policy(&self, policy: SamplingPolicy) {
        self.policy.set(policy);
    }

    pub(crate) fn device(&self) -> &'a Device {
        self.device
    }

    pub(crate) fn context(&self) -> &'a Context {
        &self.open_device.context
    }

    pub(crate) fn queue(&self) -> &'a Queue {
        &self.open_device.queue
    }

    /// Whether a work-group is a thread of a CPU, which wants few, wide work-items.
    pub(crate) fn is_cpu(&self) -> bool {
        self.device().kind == DeviceKind::Cpu
    }

    /// What launches must be sized for. It is more than the driver reports if that proved too few.
    pub(crate) fn compute_units(&self) -> usize {
        self.counts_units.set(true);
        self.device().compute_units as usize
    }

    /// `wanted`, or the largest power of two that the device and the case's kernels allow in a group.
    pub(crate) fn group(&self, wanted: usize) -> usize {
        wanted.min(1 << self.device().max_group.max(1).ilog2())
    }

    /// Enough groups of about `group` items to keep every compute unit busy, all at once on a GPU.
    pub(crate) fn filling_shape(&self, group: usize) -> Shape {
        let (group, on_each_unit) = match (self.is_cpu(), self.device().is_software()) {
            (true, _) => (self.group(group), 16),
            // A simulator gains nothing from more items, and takes long over each.
            (false, true) => (self.group(group.min(32)), 2),
            (false, false) => (self.group(group), ITEMS_A_UNIT / self.group(group)),
        };
        Shape::line(self.compute_units() * on_each_unit, group)
    }

    /// Skips, and names the limit, unless this much more memory fits. Call it before allocating.
    pub(crate) fn require(&self, needs: Needs) -> Result<()> {
        needs
            .beside(self.context().allocated())
            .check(self.device())
    }

    /// Skips unless the device has the extension.
    pub(crate) fn require_extension(&self, name: &str) -> Result<()> {
        if self.device().has_extension(name) {
            return Ok(());
        }
        let lacking = if self.api() == Api::Cuda {
            "CUDA"
        } else {
            "the device"
        };
        Err(CaseError::Skipped(format!("{lacking} lacks {name}")))
    }

    /// Builds `source` behind `prelude.cl`. A worker builds each program once.
    pub(crate) fn program(&self, source: &str, options: &str) -> Result<Program> {
        self.open_device.build_behind_prelude(source, options)
    }

    /// Through CUDA, compiles on all cores what [`Self::program`] will be asked for: sources and options.
    pub(crate) fn compile_ahead(&self, programs: Vec<(String, String)>) -> Result<()> {
        let whole =
            |(source, options): (String, _)| (super::open_device::behind_prelude(&source), options);
        Ok(self
            .context()
            .compile_ahead(&Vec::from_iter(programs.into_iter().map(whole)))?)
    }

    /// What the worker's last case left, if it left a `T`. Otherwise a new one.
    pub(crate) fn kept<T: Any + Default>(&self) -> Rc<T> {
        let mut slot = self.open_device.kept.borrow_mut();
        let kept: Rc<T> = (slot.take().and_then(|kept| kept.downcast().ok())).unwrap_or_default();
        *slot = Some(kept.clone());
        kept
    }

    pub(crate) fn kernel(&self, source: &str, name: &str, options: &str) -> Result<Kernel> {
        Ok(Kernel::new(&self.program(source, options)?, name)?)
    }
}
