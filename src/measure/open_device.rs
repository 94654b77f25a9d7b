//! What a worker keeps from one case to the next.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::timer::Timer;
use super::{CaseError, Result};
use crate::gpu::{Context, Program, Queue, Source};
use crate::record::{Api, Device, Telemetry};

const PRELUDE: &str = include_str!("prelude.cl");
/// The first with fills, markers and `clCreateImage`.
const LEAST_VERSION: (u32, u32) = (1, 2);

/// An open device, with the programs built for it.
pub(crate) struct OpenDevice {
    /// As this API offers it.
    pub(super) device: Device,
    pub(super) context: Context,
    pub(super) queue: Queue,
    pub(super) timer: OnceCell<Timer>,
    /// The count of compute units for which a launch fills the device, once that is measured.
    pub(super) filling_units: OnceCell<u32>,
    /// Unknown until the driver says no, or a build fails.
    has_int64: OnceCell<bool>,
    programs: RefCell<HashMap<(Source, String), Program>>,
    /// What a benchmark leaves for its own next case.
    pub(super) kept: RefCell<Option<Rc<dyn Any>>>,
}

/// What a case tells the process around it.
pub(crate) trait Supervisor {
    /// Returns when every device that runs together with this one is ready to be timed.
    fn rendezvous(&self);
    /// Timed samples begin or end.
    fn sampling(&self, active: bool);
    /// The device's sensors now, and its memory errors since the case began.
    fn condition(&self) -> Telemetry;
    /// Passes news to the command, and starts the case's deadline anew.
    fn progress(&self, news: serde_json::Value);
}

impl OpenDevice {
    pub(crate) fn open(mut device: Device, api: Api) -> Result<Self> {
        match api {
            Api::Cuda if device.cuda.is_some() => {
                device.extensions = crate::gpu::CUDA_EXTENSIONS.to_owned();
            }
            _ => require_version(&device.version)?,
        }
        let context = Context::open(&device, api)?;
        let has_int64 = match context.is_embedded() && !device.has_extension("cles_khr_int64") {
            true => OnceCell::from(false),
            false => OnceCell::new(),
        };
        Ok(Self {
            device,
            queue: Queue::new(&context)?,
            context,
            timer: OnceCell::new(),
            filling_units: OnceCell::new(),
            has_int64,
            programs: RefCell::default(),
            kept: RefCell::default(),
        })
    }

    /// Some drivers lack 64-bit integers and do not say so. A failed build is the time to ask.
    pub(super) fn build_behind_prelude(&self, source: &str, options: &str) -> Result<Program> {
        if self.has_int64.get() != Some(&false) {
            match self.build(behind_prelude(source), options) {
                Err(CaseError::NotBuilt(_)) if !self.compiles_int64() => {}
                built => return built,
            }
        }
        let source = format!("#define NO_INT64\n{PRELUDE}{source}");
        self.build(Source::Portable(source), options)
    }

    fn compiles_int64(&self) -> bool {
        *self.has_int64.get_or_init(|| {
            let built = self.build(Source::Portable(include_str!("int64.cl").to_owned()), "");
            !matches!(built, Err(CaseError::NotBuilt(_)))
        })
    }

    fn build(&self, source: Source, options: &str) -> Result<Program> {
        let key = (source, options.to_owned());
        if let Some(program) = self.programs.borrow().get(&key) {
            return Ok(program.clone());
        }
        let program = Program::build(&self.context, &key.0, options)?;
        self.programs.borrow_mut().insert(key, program.clone());
        Ok(program)
    }
}

pub(super) fn behind_prelude(source: &str) -> Source {
    Source::Portable(format!("{PRELUDE}{source}"))
}

/// `text` is as in `OpenCL 1.1 Mesa`. A device whose text has another form gets its chance.
fn require_version(text: &str) -> Result<()> {
    let version = || {
        let (major, minor) = text.split_whitespace().nth(1)?.split_once('.')?;
        Some((major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?))
    };
    let (least, point) = LEAST_VERSION;
    match version() {
        Some((major, minor)) if (major, minor) < LEAST_VERSION => Err(CaseError::Skipped(format!(
            "needs OpenCL {least}.{point} or later, and the driver offers {major}.{minor}"
        ))),
        _ => Ok(()),
    }
}
