//! The load that draws the most power: the matrix units, or else a matrix product.

use super::error_tally::ErrorTally;
use super::loads::Load;
use crate::gpu::{Shape, args};
use crate::measure::{Case, CaseError, Launch, Queued, Result, Work};
use crate::record::{Api, WarningCode};
use crate::suite::compute::{KnownLaunch, matmul, tensor};
use crate::suite::screen;

pub(crate) const MATRIX_UNITS: &str = "matrix units";
const MATRIX_PRODUCT: &str = "matrix product";
const VENDORS_PRODUCT: &str = "cuBLASLt's product";

pub(super) struct Heavy<'a> {
    case: &'a Case<'a>,
    pub(super) name: &'static str,
    work: Launch,
    compare: Launch,
    pub(super) tally: ErrorTally,
}

#[derive(Default)]
pub(super) struct Choice<'a> {
    pub(super) load: Option<Heavy<'a>>,
    /// If the load is in doubt, or falls short of the card's full power.
    pub(super) warning: Option<(WarningCode, String)>,
    /// If a result was wrong before the soak began.
    pub(super) trouble: Option<String>,
}

impl<'a> Heavy<'a> {
    /// The heaviest load that the device has, and that works.
    pub(super) fn choose(case: &'a Case) -> Result<Choice<'a>> {
        let mut choice = Self::of_own_kernels(case)?;
        if !tensor::needs_tcgen05(case.device()) {
            return Ok(choice);
        }
        let known = match case.api() {
            Api::Cuda => matmul::vendors_known_launch(case),
            Api::OpenCl => Err(CaseError::Skipped(
                "needs CUDA, with its compiler NVRTC, and NVIDIA's library cuBLASLt".to_owned(),
            )),
        };
        let (code, shortfall) = match known {
            Ok(known) => {
                choice.load = Some(Self::new(case, VENDORS_PRODUCT, known)?);
                choice.warning = None;
                return Ok(choice);
            }
            Err(CaseError::Skipped(reason)) => (WarningCode::PartialLoad, reason),
            // The library may be at fault, so this neither condemns the card nor clears it.
            Err(
                CaseError::Wrong(reason) | CaseError::Driver(_, reason) | CaseError::Failed(reason),
            ) => (
                WarningCode::BrokenLoad,
                format!("needs cuBLASLt, which did not work here: {reason}"),
            ),
            Err(error) => return Err(error),
        };
        let text = format!("the card was not at full power, since its heaviest load {shortfall}");
        choice.warning = Some((code, text));
        Ok(choice)
    }

    fn of_own_kernels(case: &'a Case) -> Result<Choice<'a>> {
        let mut choice = Choice::default();
        let mut known = tensor::known_launch(case);
        if let Err(CaseError::Wrong(first)) = known {
            // A kernel that is right the second time was not at fault the first.
            known = tensor::known_launch(case);
            if known.is_ok() || screen::is_proven_on(case.device()) {
                choice.trouble = Some(first);
            }
        }
        match known {
            Ok(known) => {
                let doubt = tensor::never_run_warning(case.device());
                choice.warning = doubt.map(|text| (WarningCode::LowerBound, text));
                choice.load = Some(Self::new(case, MATRIX_UNITS, known)?);
                return Ok(choice);
            }
            Err(CaseError::Skipped(_)) => {}
            // The soak goes on, so that the screen can name the unit.
            Err(CaseError::Wrong(_)) if choice.trouble.is_some() => return Ok(choice),
            // Here the kernel is the likelier culprit, so the screen must judge the matrix units.
            Err(
                CaseError::Wrong(_)
                | CaseError::NotBuilt(_)
                | CaseError::Driver(..)
                | CaseError::Failed(_),
            ) if !screen::is_proven_on(case.device()) => {
                let text = "the matrix units were left idle, because gpugauge's kernel for them \
                            did not work on this model; report it with the JSON record";
                choice.warning = Some((WarningCode::BrokenLoad, text.to_owned()));
            }
            Err(error) => return Err(error),
        }
        // A CPU's vector units are as busy with the chains of multiply-adds.
        if case.device().is_software() {
            return Ok(choice);
        }
        match matmul::known_launch(case) {
            Ok(known) => choice.load = Some(Self::new(case, MATRIX_PRODUCT, known)?),
            Err(CaseError::Skipped(_)) => {}
            Err(CaseError::Wrong(reason)) => choice.trouble = Some(reason),
            Err(error) => return Err(error),
        }
        Ok(choice)
    }

    fn new(case: &'a Case, name: &'static str, known: KnownLaunch) -> Result<Self> {
        let tally = ErrorTally::new(case, name, |_, word| format!("word {word} of the output"))?;
        let (words, kernel) = (known.words, super::kernel(case, "compare")?);
        let shape = Shape::covering(words, case.group(256).min(kernel.max_group()?));
        let (right, period) = (case.upload(&known.right)?, known.right.len() as u32);
        let args = args![&tally.buffer, known.output, &right, words as u32, period];
        let mut compare = Launch::new(kernel, shape, args, Work::elements(words as u64));
        case.fit(&mut compare, Default::default())?;

        // One comparison poisons the output, and so plants an error in every word for the next.
        case.run(&compare)?;
        tally.drain(case)?;
        case.run(&compare)?;
        tally.expect_planted(case, words)?;
        Ok(Self {
            case,
            name,
            work: known.launch,
            compare,
            tally,
        })
    }
}

impl Load for Heavy<'_> {
    fn enqueue(&mut self) -> Result<Queued> {
        let mut events = Vec::new();
        for launch in [&self.work, &self.compare] {
            events.extend(self.case.enqueue(self.case.queue(), launch, &[])?);
        }
        let work = self.work.work();
        Ok(Queued { work, events })
    }

    fn collect(&mut self) -> Result<()> {
        self.tally.collect(self.case)
    }
}
