//! How clusters divide the tiles of a product among them: the host's side of `tiles.cu`.

/// A warp has a lane for each cluster whose sums it waits for.
const MOST_PARTS: usize = 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Schedule {
    pub(super) clusters: usize,
    /// In each of these, every cluster computes a whole tile, if one is left.
    pub(super) waves: usize,
    /// After those, the clusters divide the slabs of so many tiles evenly.
    pub(super) shared: usize,
}

impl Schedule {
    /// The ways to compute `tiles` of `slabs` each, with room for `most` clusters at once. The
    /// first shares nothing.
    pub(super) fn all(tiles: usize, slabs: usize, most: usize) -> Vec<Self> {
        let (waves, odd) = (tiles.div_ceil(most), tiles % most);
        let mut all = vec![Self {
            // No more than that many waves need, which saves power and keeps the waves in step.
            clusters: tiles.div_ceil(waves),
            waves,
            shared: 0,
        }];
        // Equal parts keep the clusters at the same depths, where they find each other's slabs in
        // the L2 cache. Sharing a further wave leaves no tile with more than two parts.
        let in_parts = [MOST_PARTS, 16, 8, 4].map(|parts| (tiles * parts.min(most / tiles), tiles));
        for (clusters, shared) in [(most, odd), (most, odd + most)]
            .into_iter()
            .chain(in_parts)
        {
            let is_sound = shared <= tiles && clusters <= shared * slabs.min(MOST_PARTS);
            if is_sound && clusters > 0 && !tiles.is_multiple_of(clusters) {
                let schedule = Self {
                    clusters,
                    waves: (tiles - shared) / clusters,
                    shared,
                };
                all.extend(Some(schedule).filter(|new| !all.contains(new)));
            }
        }
        all
    }

    /// How many tiles' worth of slabs the busiest cluster adds up.
    pub(super) fn length(self) -> f64 {
        self.waves as f64 + self.shared as f64 / self.clusters as f64
    }

    /// How many tiles a cluster turns to after its first, if all that it shares counts as one.
    pub(super) fn further_tiles(self) -> usize {
        self.waves + usize::from(self.shared > 0) - 1
    }

    /// How many other clusters' sums the one that ends a shared tile collects, on average.
    pub(super) fn senders(self) -> f64 {
        match self.shared {
            0 => 0.0,
            shared => (self.clusters as f64 / shared as f64 - 1.0).max(1.0),
        }
    }

    pub(super) fn has_equal_parts(self) -> bool {
        self.shared > 0 && self.clusters.is_multiple_of(self.shared)
    }

    /// For the end of a variant's name.
    pub(super) fn in_words(self) -> String {
        match (self.shared, self.waves) {
            (0, _) => String::new(),
            (shared, 0) if self.has_equal_parts() => {
                format!(", k split in {}", self.clusters / shared)
            }
            (_, 0) => ", all shared".to_owned(),
            (shared, _) => format!(", the last {shared} shared"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_incomplete_wave_is_shared_alone_or_with_the_one_before() {
        let all = Schedule::all(1024, 128, 66);
        let brief = Vec::from_iter(all.iter().map(|one| [one.clusters, one.waves, one.shared]));
        assert_eq!(brief, [[64, 16, 0], [66, 15, 34], [66, 14, 100]]);
        assert_eq!(Schedule::all(132, 128, 66).len(), 1);
        let of_one_tile = Schedule::all(1, 512, 132);
        assert!(
            of_one_tile
                .iter()
                .any(|one| one.in_words() == ", k split in 16")
        );
    }

    /// The kernel would hang on a cluster without a slab, and lose the sums of a 33rd sender.
    #[test]
    fn every_schedule_covers_its_tiles_with_parts_that_the_kernel_can_join() {
        let mut draws = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let [tiles, slabs, most] =
                [10.0, 11.0, 7.2].map(|bits| (bits * draws.f64()).exp2() as usize);
            for Schedule {
                clusters,
                waves,
                shared,
            } in Schedule::all(tiles, slabs, most)
            {
                assert!((1..=most).contains(&clusters));
                if shared == 0 {
                    assert!(clusters * waves >= tiles);
                    continue;
                }
                assert_eq!(clusters * waves + shared, tiles);
                let starts =
                    Vec::from_iter((0..=clusters).map(|at| shared * slabs * at / clusters));
                assert!(starts.is_sorted_by(|a, b| a < b));
                let inside = |tile| {
                    starts
                        .iter()
                        .filter(move |&&at| at % slabs > 0 && at / slabs == tile)
                };
                let most_senders = if shared > clusters { 1 } else { 32 };
                assert!((0..shared).all(|tile| inside(tile).count() <= most_senders));
            }
        }
    }
}
