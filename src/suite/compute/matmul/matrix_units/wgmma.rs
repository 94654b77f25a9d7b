//! One shape of `wgmma.cu`, and its launch.

use std::fmt;

use super::Matrices;
use super::types::{self, Types};
use crate::gpu::args;
use crate::measure::{Case, Launch, Result};
use crate::suite::compute::matmul::hopper::{self, LINE_BYTES, LOCAL_MEMORY, Pipeline, tensor_map};
use crate::suite::compute::matmul::problem::Sides;
use crate::suite::compute::matmul::schedule::Schedule;
use crate::suite::compute::tensor::format::Format;

/// The rows that one instruction covers.
pub(super) const BLOCK_ROWS: usize = 64;
/// The lines of C that the copy engine stores at once.
const OUTBOX_LINES: usize = 16;
const MOST_STAGES: usize = 12;
/// The rows or columns of C in a band. A wave of large tiles then covers about a square.
const BAND_LINES: usize = 2816;
const BROADEST_BAND: usize = 16;
/// The first release of CUDA whose graphs let a launch start before the one before it has ended.
const EARLY_STARTS: [u32; 2] = [12, 3];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Wgmma {
    pub(super) types: Types,
    pub(super) pipeline: Pipeline,
    /// Whether it computes the transpose of C. A tile's height has few choices, and its width many.
    pub(super) transposes: bool,
    /// Of each warp.
    outboxes: usize,
}

impl Wgmma {
    /// With as many stages as fit, and outboxes in the rest of local memory.
    /// None if the kernel cannot have this shape.
    pub(super) fn new(
        types: Types,
        tile @ [height, width]: [usize; 2],
        cluster @ [down, across]: [usize; 2],
        transposes: bool,
    ) -> Option<Self> {
        let consumers = match height / BLOCK_ROWS {
            4 => 2,
            blocks => blocks,
        };
        let across_band = if down > across {
            width * across
        } else {
            height * down
        };
        let with = |stages, outboxes: usize| Pipeline {
            consumers,
            tile,
            cluster,
            stages,
            band: (BAND_LINES / across_band).clamp(2, BROADEST_BAND),
            further_bytes: 4 * consumers * outboxes * OUTBOX_LINES * LINE_BYTES,
            flops_in_row: 1 << 43,
        };
        let has_room = |stages, outboxes| with(stages, outboxes).local_memory() <= LOCAL_MEMORY;
        let stages = (1..=MOST_STAGES).rfind(|&stages| has_room(stages, 1))?;
        let outboxes = (1..=4).rfind(|&outboxes| has_room(stages, outboxes))?;
        let design = Self {
            types,
            pipeline: with(stages, outboxes),
            transposes,
            outboxes,
        };
        let is_narrow = types.result.size() == 2;
        let has_two_blocks = height > consumers * BLOCK_ROWS;
        // The assembler wants an instruction's operands to fit the registers that a group starts with.
        let is_possible = design.has_registers_for(0)
            && (consumers < 3 || width <= 200)
            && (is_narrow || !transposes)
            && (is_narrow && !types.has_short_sums() || !has_two_blocks)
            && height.is_multiple_of(across)
            && width.is_multiple_of(down)
            && design.piece_width().is_multiple_of(16)
            && design
                .instruction_width()
                .is_multiple_of(if types.factors == Format::Int8 { 16 } else { 8 });
        is_possible.then_some(design)
    }

    /// The fastest on a large product, at the power limit.
    pub(super) fn thriftiest(types: Types) -> Self {
        let (tile, cluster) = match types.has_short_sums() {
            true => ([192, 128], [1, 2]),
            false => ([128, 256], [2, 1]),
        };
        Self::new(types, tile, cluster, false).expect("these tiles fit")
    }

    /// The product as the kernel sees it.
    pub(super) fn oriented(self, sides @ Sides { m, n, k }: Sides) -> Sides {
        match self.transposes {
            true => Sides { m: n, n: m, k },
            false => sides,
        }
    }

    fn sums_an_item(self) -> usize {
        self.pipeline.tile[0] * self.pipeline.tile[1] / (128 * self.pipeline.consumers)
    }

    /// Whether an item can keep `further` values beside its sums.
    fn has_registers_for(self, further: usize) -> bool {
        // What `take_registers` in `hopper.cu` gives, less what addresses and counters need.
        let room = if self.pipeline.consumers == 3 {
            128
        } else {
            192
        };
        let partial_sums = usize::from(self.types.has_short_sums()) * self.instruction_width() / 2;
        self.sums_an_item() + partial_sums + further <= room
    }

    /// Whether a finished tile waits in registers, and goes out during the next one.
    pub(super) fn defers_stores(self, schedule: Schedule) -> bool {
        schedule.further_tiles() > 0
            && self.has_registers_for(self.sums_an_item() * self.types.result.size() / 4)
    }

    /// The columns of a tile that go out together.
    pub(super) fn piece_width(self) -> usize {
        self.pipeline.tile[1].min(LINE_BYTES / self.types.result.size())
    }

    /// The columns that one instruction covers. Partial sums of a whole wide tile would not fit.
    fn instruction_width(self) -> usize {
        match self.pipeline.tile[1] {
            width @ 193.. if self.types.has_short_sums() => width / 2,
            width => width,
        }
    }

    /// The macros that list an instruction's operands.
    fn operand_lists(self) -> String {
        let sums = self.instruction_width() / 2;
        let list = |each: fn(usize) -> String| Vec::from_iter((0..sums).map(each)).join(", ");
        format!(
            "#define SUMS(array) {}\n#define SUM_NAMES \"{}\"\n\
             #define FACTOR_NAMES \"%{sums}, %{}\"\n#define ADDS_NAME \"%{}\"\n",
            list(|index| format!("SUM(array[{index}])")),
            list(|index| format!("%{index}")),
            sums + 1,
            sums + 2
        )
    }

    /// The kernel's source, and its options.
    pub(super) fn program(self, schedule: Schedule) -> (String, String) {
        let Self {
            types, pipeline, ..
        } = self;
        let options = format!(
            "{} {} -DWIDTH={} -DPIECE_WIDTH={} -DOUTBOXES={} -DDEFERS={} -DTRANSPOSES={}",
            types.options(),
            pipeline.options(schedule),
            self.instruction_width(),
            self.piece_width(),
            self.outboxes,
            u8::from(self.defers_stores(schedule)),
            u8::from(self.transposes),
        );
        let own = concat!(include_str!("outboxes.cu"), include_str!("wgmma.cu"));
        let source = [&self.operand_lists(), types::SOURCE, hopper::SOURCE, own].concat();
        (source, options)
    }

    /// A launch that `follows_itself` readies its barriers while the one before it ends.
    pub(super) fn launch(
        self,
        case: &Case,
        of: &Matrices,
        (schedule, spares_cache): (Schedule, bool),
        follows_itself: bool,
    ) -> Result<Launch> {
        let (types, pipeline, sides) = (self.types, self.pipeline, self.oriented(of.sides));
        let ([height, width], [down, across]) = (pipeline.tile, pipeline.cluster);
        let (source, options) = self.program(schedule);
        let kernel = case.kernel(&source, "wgmma", &options)?;
        let cuda = case.device().cuda.as_ref();
        if follows_itself && cuda.is_some_and(|cuda| cuda.version >= EARLY_STARTS) {
            kernel.allow_early_start()?;
        }

        let ([pitch, c_pitch], bytes, depth) =
            (of.pitches(), types.factors.size(), types.factors.depth());
        // `factor` in `wgmma.cu`.
        let factor = |matrix, count: usize, lines: usize| {
            let map = |lines| {
                tensor_map(
                    case,
                    (matrix, bytes),
                    ([sides.k, count], pitch),
                    [depth, lines],
                )
            };
            Result::Ok(map(lines)?.followed_by(map((count - 1) % lines + 1)?))
        };
        let (a, b, stored_columns) = match self.transposes {
            true => (&of.b, &of.a, BLOCK_ROWS),
            false => (&of.a, &of.b, self.piece_width()),
        };
        let operands = [
            factor(a, sides.m, height / across)?,
            factor(b, sides.n, width / down)?,
        ];
        let (c, of_c) = ((&of.c, types.result.size()), [of.sides.n, of.sides.m]);
        let c = tensor_map(case, c, (of_c, c_pitch), [stored_columns, OUTBOX_LINES])?;
        let mut further = args![c, u32::from(spares_cache)];
        further.extend(pipeline.partial_sums::<u32>(case, schedule)?);
        let launch = pipeline.launch((kernel, schedule), (sides, of.work()), operands, further);
        let sparing = if spares_cache { ", sparing L2" } else { "" };
        Ok(launch.named(format!("{self}{}{sparing}", schedule.in_words())))
    }
}

impl fmt::Display for Wgmma {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [height, width] = self.pipeline.tile;
        let transposed = if self.transposes { "transposed " } else { "" };
        write!(f, "wgmma, {transposed}{height}×{width} tiles")?;
        match self.pipeline.cluster {
            [1, 1] => Ok(()),
            [down, across] => write!(f, " in clusters of {down}×{across}"),
        }
    }
}
