//! The shapes of the kernels that begin with `hopper.cu`, and their launches.

use bytemuck::Pod;

use super::problem::{Sides, spread_kernel};
use super::schedule::Schedule;
use crate::gpu::{Arg, Buffer, Flags, Kernel, Shape, Tiling, args};
use crate::measure::{Case, Launch, Result, Work};
use crate::record::Device;
use crate::units::Bytes;

pub(super) const SOURCE: &str = concat!(include_str!("hopper.cu"), include_str!("tiles.cu"));
/// A row of A in a slab, and a column of B.
pub(super) const LINE_BYTES: usize = 128;
/// The most that a group can have on Hopper.
pub(super) const LOCAL_MEMORY: Bytes = Bytes(227 << 10);
const LARGEST_CLUSTER: usize = 8;

/// Whether the card has Hopper's own instructions, and its NVRTC knows them.
pub(super) fn is_hopper(device: &Device) -> bool {
    device.compute_capability == Some([9, 0])
        && device
            .cuda
            .as_ref()
            .is_some_and(|cuda| cuda.nvrtc >= Some([12, 0]))
}

/// How many clusters of each size run at once, if each group has a compute unit to itself. A cluster
/// lies within one part of the chip, and those parts differ from card to card.
pub(super) struct ClusterRoom(pub(super) [usize; LARGEST_CLUSTER]);

impl ClusterRoom {
    pub(super) fn of(case: &Case) -> Result<Self> {
        let (any_kernel, mut counts) = (spread_kernel(case)?, [case.compute_units(); _]);
        for (count, groups) in counts.iter_mut().zip(1..).skip(1) {
            *count = any_kernel.most_clusters(groups, LOCAL_MEMORY)?;
        }
        Ok(Self(counts))
    }

    pub(super) fn clusters_of(&self, groups: usize) -> usize {
        self.0[groups - 1]
    }
}

/// The settings of `hopper.cu`. Pairs are rows, then columns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Pipeline {
    pub(super) consumers: usize,
    pub(super) tile: [usize; 2],
    pub(super) cluster: [usize; 2],
    pub(super) stages: usize,
    pub(super) band: usize,
    /// The local memory that the kernel has beside its slabs and barriers.
    pub(super) further_bytes: usize,
    /// One row of groups does about this much at most, so that a long launch can be cut up.
    pub(super) flops_in_row: u64,
}

impl Pipeline {
    pub(super) fn options(self, schedule: Schedule) -> String {
        let ([tile_m, tile_n], [cluster_m, cluster_n]) = (self.tile, self.cluster);
        format!(
            "-DCONSUMERS={} -DTILE_M={tile_m} -DTILE_N={tile_n} -DCLUSTER_M={cluster_m} \
             -DCLUSTER_N={cluster_n} -DSTAGES={} -DBAND={} -DSHARES={}",
            self.consumers,
            self.stages,
            self.band,
            u8::from(schedule.shared > 0)
        )
    }

    pub(super) fn local_memory(self) -> Bytes {
        const ALIGNMENT: usize = 1024;
        const BARRIERS: usize = 16;
        let slab = (self.tile[0] + self.tile[1]) * LINE_BYTES;
        Bytes((ALIGNMENT + self.stages * (slab + BARRIERS) + self.further_bytes) as u64)
    }

    pub(super) fn groups_in_cluster(self) -> usize {
        self.cluster[0] * self.cluster[1]
    }

    pub(super) fn items(self) -> usize {
        128 * (1 + self.consumers)
    }

    /// How many times a cluster's tiles go into C.
    pub(super) fn cluster_tiles(self, sides: Sides) -> usize {
        let [height, width] = [0, 1].map(|side| self.tile[side] * self.cluster[side]);
        sides.m.div_ceil(height) * sides.n.div_ceil(width)
    }

    /// `places` and `flags` of `partial_sums` in `tiles.cu`, for sums of the size of `T`.
    pub(super) fn partial_sums<T: Pod>(self, case: &Case, schedule: Schedule) -> Result<Vec<Arg>> {
        let groups = schedule.clusters * self.groups_in_cluster();
        let sums = match schedule.shared {
            0 => 1,
            _ => groups * self.tile[0] * self.tile[1],
        };
        let places = case.allocate::<T>(sums, Flags::READ_WRITE)?;
        let flags = case.upload(&vec![0_u32; groups * 4 * self.consumers])?;
        Ok(args![&places, &flags])
    }

    /// `further` are the arguments after `OPERANDS`.
    pub(super) fn launch(
        self,
        (kernel, schedule): (Kernel, Schedule),
        (sides @ Sides { m, n, k }, work): (Sides, Work),
        [a, b]: [Arg; 2],
        further: Vec<Arg>,
    ) -> Launch {
        let waves = schedule.waves.max(1);
        let turns = waves.div_ceil(sides.flops().div_ceil(self.flops_in_row) as usize);
        let grid = [
            schedule.clusters * self.groups_in_cluster(),
            waves.div_ceil(turns),
        ];
        let [m, n, k, turns, shared] = [m, n, k, turns, schedule.shared].map(|count| count as u32);
        let mut args = args![
            a,
            b,
            m,
            n,
            k,
            turns,
            shared,
            Arg::Local(self.local_memory())
        ];
        args.extend(further);
        Launch::new(kernel, Shape::grid(grid, [self.items(), 1]), args, work)
    }
}

/// The argument by which a kernel copies tiles of a matrix, whose elements have so many bytes.
/// Pairs of sides give the columns first.
pub(super) fn tensor_map(
    case: &Case,
    (matrix, element_bytes): (&Buffer<impl Pod>, usize),
    (sides, pitch): ([usize; 2], usize),
    tile: [usize; 2],
) -> Result<Arg> {
    let tiling = Tiling {
        element_bytes,
        sides,
        pitch,
        tile,
        is_swizzled: tile[0] * element_bytes == LINE_BYTES,
    };
    Ok(case.context().tensor_map(matrix, tiling)?)
}
