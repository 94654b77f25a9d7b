//! Which shapes and schedules of `wgmma.cu` are worth racing for a product.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::cost_model;
use super::types::Types;
use super::wgmma::{BLOCK_ROWS, Wgmma};
use crate::record::Profile;
use crate::suite::compute::matmul::hopper::ClusterRoom;
use crate::suite::compute::matmul::problem::Sides;
use crate::suite::compute::matmul::schedule::Schedule;

/// Rows and columns of groups.
#[rustfmt::skip]
const CLUSTERS: [[usize; 2]; 12] = [
    [1, 1], [1, 2], [2, 1], [1, 3], [3, 1], [2, 2], [1, 4], [4, 1], [2, 3], [3, 2], [2, 4], [4, 2],
];
const LIKELIEST: usize = 16;
const MOST_OF_FAMILY: usize = 5;
/// Sparing the L2 cache gains up to 9% on larger matrices, and next to nothing on smaller ones.
const NEARLY_CACHED: RangeInclusive<usize> = 24 << 20..=64 << 20;
/// From so many clocks on, a product runs at the power limit for most of its time.
const LONG: f64 = 500_000.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entrant {
    pub(super) design: Wgmma,
    pub(super) schedule: Schedule,
    /// Whether the L2 cache is told to give up first what the product does not read again.
    pub(super) spares_cache: bool,
    clocks: f64,
}

/// What makes an entrant take other paths through the kernel.
#[derive(PartialEq, Eq, Hash)]
enum Feature {
    Height(usize),
    Cluster([usize; 2]),
    Stores { transposed: bool, deferred: bool },
    Sharing { evenly: bool, after_waves: bool },
}

impl Entrant {
    fn features(&self) -> Vec<Feature> {
        let (design, schedule) = (self.design, self.schedule);
        let mut features = vec![
            Feature::Height(design.pipeline.tile[0]),
            Feature::Cluster(design.pipeline.cluster),
            Feature::Stores {
                transposed: design.transposes,
                deferred: design.defers_stores(schedule),
            },
        ];
        features.extend((schedule.shared > 0).then_some(Feature::Sharing {
            evenly: schedule.has_equal_parts(),
            after_waves: schedule.waves > 0,
        }));
        features
    }
}

/// The likeliest winner comes first. Outside the standard profile, the best entrant with each
/// feature is among them.
pub(super) fn entrants(
    types: Types,
    sides: Sides,
    room: &ClusterRoom,
    profile: Profile,
) -> Vec<Entrant> {
    let ranked = ranked(types, sides, room);
    let mut entrants = likeliest(types, &ranked);
    let sparing = |one: &Entrant| Entrant {
        spares_cache: !one.spares_cache,
        ..*one
    };
    if profile == Profile::Smoke {
        entrants = vec![entrants[0], sparing(&entrants[0])];
    } else if NEARLY_CACHED.contains(&types.bytes(sides)) {
        entrants.extend(Vec::from_iter(entrants.iter().map(sparing)));
    }
    if profile != Profile::Standard {
        let mut seen = HashSet::<_>::from_iter(entrants.iter().flat_map(Entrant::features));
        entrants.extend(ranked.into_iter().filter(|one| {
            let before = seen.len();
            seen.extend(one.features());
            seen.len() > before
        }));
    }
    entrants
}

fn designs(types: Types) -> Vec<Wgmma> {
    let mut designs = Vec::new();
    for transposes in [false, true] {
        for cluster in CLUSTERS {
            for height in (1..=4).map(|blocks| blocks * BLOCK_ROWS) {
                let of_width = |width| Wgmma::new(types, [height, width], cluster, transposes);
                designs.extend((16..=256).step_by(8).filter_map(of_width));
            }
        }
    }
    designs
}

/// Every way to compute the product in which each group has a tile, quickest first.
fn ranked(types: Types, sides: Sides, room: &ClusterRoom) -> Vec<Entrant> {
    let (slabs, mut ranked) = (sides.k.div_ceil(types.factors.depth()), Vec::new());
    // The transpose of a square is the same work.
    for design in designs(types)
        .into_iter()
        .filter(|one| !one.transposes || sides.m != sides.n)
    {
        let (pipeline, seen) = (design.pipeline, design.oriented(sides));
        let most = room.clusters_of(pipeline.groups_in_cluster());
        let fills = |count: usize, side: usize| {
            count.div_ceil(pipeline.tile[side]) >= pipeline.cluster[side]
        };
        if most > 0 && fills(seen.m, 0) && fills(seen.n, 1) {
            let schedules = Schedule::all(pipeline.cluster_tiles(seen), slabs, most);
            ranked.extend(schedules.into_iter().map(|schedule| Entrant {
                design,
                schedule,
                spares_cache: types.bytes(sides) > *NEARLY_CACHED.end(),
                clocks: cost_model::clocks(design, schedule, sides, room.clusters_of(1)),
            }));
        }
    }
    ranked.sort_by(|a, b| a.clocks.total_cmp(&b.clocks));
    ranked
}

fn likeliest(types: Types, ranked: &[Entrant]) -> Vec<Entrant> {
    let (least, thriftiest) = (ranked[0].clocks, Wgmma::thriftiest(types));
    let thriftiest = ranked.iter().find(|one| one.design == thriftiest);
    let within = |lag: f64| thriftiest.filter(|one| one.clocks <= lag * least);
    // A short race shows which is the fastest, and not which needs the least energy.
    if let Some(&thriftiest) = within(1.05).filter(|_| least >= LONG) {
        return vec![thriftiest];
    }
    // A wider tile with the same schedule only wastes work. And the model's error is much the same
    // throughout a family, so no family may fill the race.
    let (mut kinds, mut families) = (HashSet::new(), HashMap::new());
    let different = ranked.iter().filter(|one| {
        let (design, schedule) = (one.design, one.schedule);
        let family = (
            design.transposes,
            design.pipeline.tile[0],
            schedule.shared > 0,
        );
        let members = families.entry(family).or_insert(0);
        let is_new = kinds.insert((family, design.pipeline.cluster, schedule));
        *members += usize::from(is_new);
        is_new && *members <= MOST_OF_FAMILY
    });
    let mut entrants = Vec::from_iter(different.copied().take(LIKELIEST));
    // The power limit lowers the clock, and so leaves the copies more time than the model does.
    entrants.extend(within(1.4).filter(|one| !entrants.contains(one)));
    entrants
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::compute::tensor::format::Format::{self, *};

    const FORMATS: [Format; 5] = [Fp16, Bf16, Tf32, Int8, Fp8];
    const H100: ClusterRoom = ClusterRoom([132, 66, 39, 30, 22, 17, 15, 15]);

    fn names(format: Format, [m, n, k]: [usize; 3], profile: Profile) -> Vec<String> {
        let all = entrants(Types::of(format), Sides { m, n, k }, &H100, profile);
        let name = |one: &Entrant| format!("{}{}", one.design, one.schedule.in_words());
        all.iter().map(name).collect()
    }

    #[test]
    fn a_large_product_needs_no_race() {
        for format in FORMATS {
            let names = names(format, [8192; 3], Profile::Standard);
            let thriftiest = Wgmma::thriftiest(Types::of(format)).to_string();
            assert!(
                names.len() == 1 && names[0].starts_with(&thriftiest),
                "{names:?}"
            );
        }
    }

    #[test]
    fn designs_that_did_well_on_an_h100_are_among_the_entrants() {
        for (sides, winner) in [
            (
                [8192; 3],
                "128×256 tiles in clusters of 2×1, the last 34 shared",
            ),
            ([1024; 3], "64×128 tiles in clusters of 2×1"),
            (
                [744, 160, 14288],
                "64×80 tiles in clusters of 4×2, k split in 5",
            ),
            (
                [392, 12328, 1400],
                "transposed 192×200 tiles in clusters of 1×2",
            ),
            ([2048; 3], "128×256 tiles in clusters of 1×2"),
            ([64, 14336, 4096], "64×112 tiles"),
            (
                [960, 2816, 7680],
                "transposed 128×160 tiles in clusters of 1×2",
            ),
            (
                [256, 256, 16384],
                "64×64 tiles in clusters of 2×4, k split in 7",
            ),
        ] {
            let names = names(Bf16, sides, Profile::Standard);
            assert!(names.contains(&format!("wgmma, {winner}")), "{names:?}");
        }
    }

    #[test]
    fn the_smoke_profile_reaches_every_feature() {
        let names = names(Bf16, [1700, 1500, 1056], Profile::Smoke).join("; ");
        for feature in [
            "transposed",
            "256×",
            "192×",
            "3×2",
            "2×4",
            "the last",
            "all shared",
            "k split",
        ] {
            assert!(names.contains(feature), "{feature}: {names}");
        }
    }

    #[test]
    fn any_sides_have_an_entrant_even_without_room_for_clusters() {
        let mut draws = fastrand::Rng::with_seed(1);
        for format in FORMATS.into_iter().cycle().take(40) {
            let [m, n, k] = [0; 3].map(|_| (16.0 * draws.f64()).exp2().min(32768.0) as usize);
            let room = ClusterRoom([16, 0, 0, 0, 0, 0, 0, 0]);
            let all = entrants(
                Types::of(format),
                Sides { m, n, k },
                &room,
                Profile::Standard,
            );
            assert!(!all.is_empty() && all.iter().all(|one| one.design.pipeline.cluster == [1, 1]));
        }
    }
}
