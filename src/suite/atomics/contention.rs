//! The rate of atomic additions, against the number of addresses that they share.
//!
//! Storing every returned value would measure memory instead. So all of them are checked by their
//! sum and the sum of their squares, and each item's last one is compared with all the others.

use std::fmt::Debug;

use bytemuck::Pod;
use rayon::prelude::*;

use crate::gpu::{Arg, Kernel, Shape, args};
use crate::measure::{
    Axis, Case, CaseError, Checked, Launch, Output, Result, SamplingPolicy, Verified, Work,
    require_equal,
};
use crate::suite::{Benchmark, Bound, ChartSpec, Curve, Layout};
use crate::units::Bytes;

pub(super) const BENCHMARK: Benchmark = Benchmark::new(
    "atomics/contention",
    "Atomic additions",
    "Rate of atomic additions that return the old value",
    Bound::Memory,
    &[SCOPE, BITS, ADDRESSES],
    run,
)
.depending_on_placement()
.with_chart(ChartSpec {
    title: "Atomic contention",
    reading: "At the left every update meets at one address; spreading them raises the rate.",
    layout: Layout::Curve(
        Curve::along(&ADDRESSES, "addresses shared by all work-items").logarithmic(),
    ),
});

const SCOPE: Axis = Axis::choice(
    "scope",
    "Counters in global memory for all work-items, or in local memory for each group",
    &["global", "local"],
    "global,local",
);
const BITS: Axis = Axis::choice("bits", "Width of a counter", &["32", "64"], "32,64");
const ADDRESSES: Axis = Axis::count("addresses", "Distinct counters", "1,8,64,512,4096")
    .within(1, 1 << 24)
    .smoke("3")
    .full("1..4096");

fn run(case: &Case) -> Result<Verified> {
    case.set_sampling_policy(SamplingPolicy::brief(case.profile()));
    if case.choice(&BITS) == "64" {
        case.require_extension("cl_khr_int64_base_atomics")?;
        contend(case, |word| word)
    } else {
        contend(case, |word| word as u32)
    }
}

/// `wrap` cuts a number to the width of a counter.
fn contend<W: Pod + Debug + Sync + Into<u64>>(case: &Case, wrap: fn(u64) -> W) -> Result<Verified> {
    let (scope, addresses) = (case.choice(&SCOPE), case.count(&ADDRESSES) as usize);
    let options = format!("-DBITS={}", case.choice(&BITS));
    let name = format!("contend_{scope}");
    let kernel = case.kernel(include_str!("contention.cl"), &name, &options)?;
    let (groups_a_unit, group) = if case.device().is_software() {
        (2, 16)
    } else {
        (8, 256)
    };
    let (groups, group) = (
        groups_a_unit * case.compute_units(),
        case.group(group).min(kernel.max_group()?),
    );
    let items = groups * group;

    let is_global = scope == "global";
    let shared = is_global
        .then(|| case.accumulator::<W>(addresses))
        .transpose()?;
    let (counters, rivals) = match &shared {
        Some(buffer) => (Arg::from(buffer), items),
        None => (
            local_counters(case, &kernel, Bytes::of::<W>(addresses))?,
            group,
        ),
    };
    // Odd, so that a counter returns to a value only after it has had all the others.
    let increment = case.stream().key | 1;
    let tallies = case.accumulator::<[W; 3]>(items)?;
    let args = args![
        &tallies,
        addresses as u32,
        increment,
        counters,
        rivals as u32
    ];
    let launch = Launch::new(
        kernel,
        Shape::line(groups, group),
        args,
        Work::ops(items as u64),
    );
    let measured = case.measure(launch.looping())?;

    let launches = u64::from(measured.launches);
    let (in_a_row, from_zero) = if is_global {
        (launches, 1)
    } else {
        (1, launches)
    };
    let contest = Contest {
        rivals: rivals as u64,
        addresses: addresses as u64,
        trips: u64::from(measured.trips),
        increment,
        in_a_row,
        from_zero,
    };
    let tallies = case.read(&tallies)?;
    let tallies = tallies.reduce(|all| all.iter().map(|tally| tally.map(W::into)).collect());
    let mut checked = contest.check(&tallies, wrap)?;
    if let Some(counters) = &shared {
        let expected = |at| wrap(contest.additions(at as u64).wrapping_mul(increment));
        checked = checked.and(case.check("the counters", counters, expected)?);
    }
    measured.verified_by(checked)
}

fn local_counters(case: &Case, kernel: &Kernel, size: Bytes) -> Result<Arg> {
    let limit = Bytes(case.device().local_memory);
    let needed = size + kernel.local_memory()?;
    if needed > limit {
        return Err(CaseError::Skipped(format!(
            "needs {needed}, more than a work-group's local memory ({limit})"
        )));
    }
    Ok(Arg::Local(size))
}

/// The work-items that share one set of counters, and what they did.
struct Contest {
    rivals: u64,
    addresses: u64,
    trips: u64,
    increment: u64,
    /// Launches that each went on from the last one's counters.
    in_a_row: u64,
    /// How often the counters started from zero.
    from_zero: u64,
}

impl Contest {
    /// How many additions a counter gets after it starts from zero.
    fn additions(&self, address: u64) -> u64 {
        let in_launch = (self.rivals * self.trips).saturating_sub(address);
        in_launch.div_ceil(self.addresses) * self.in_a_row
    }

    /// The sums of all tickets and of their squares, if each was given out exactly once.
    fn moments(&self) -> [u64; 2] {
        let of_counter = |address| power_sums(self.additions(address));
        let [sum, squares] = (0..self.addresses).map(of_counter).fold([0; 2], add);
        let scale = self.increment.wrapping_mul(self.from_zero);
        [
            sum.wrapping_mul(scale),
            squares.wrapping_mul(scale).wrapping_mul(self.increment),
        ]
    }

    /// `tallies` holds those of one contest after another.
    fn check<W: Pod + Debug + Sync>(
        &self,
        tallies: &Output<[u64; 3]>,
        wrap: fn(u64) -> W,
    ) -> Result<Checked> {
        let contests = || tallies.chunks(self.rivals as usize);
        let moments = |tallies: &[[u64; 3]]| {
            let of_items = tallies.iter().map(|&[sum, squares, _]| [sum, squares]);
            of_items.fold([0; 2], add).map(wrap)
        };
        let (actual, expected) = (
            tallies.reduce(|_| contests().map(moments).collect()),
            self.moments(),
        );
        let what = "the sums of the returned values and of their squares";
        let sums = actual.check(what, |_| expected.map(wrap))?;

        let repeats = |tallies: &[[u64; 3]]| {
            let additions = (self.trips - 1) * self.rivals..;
            let last = additions
                .zip(tallies)
                .map(|(k, tally)| (k % self.addresses, tally[2]));
            let mut tickets = Vec::from_iter(last);
            tickets.par_sort_unstable();
            tickets.windows(2).filter(|pair| pair[0] == pair[1]).count()
        };
        let what = "work-items that a counter gave the same old value as another";
        require_equal(what, contests().map(repeats).sum(), 0_usize).map(|()| sums)
    }
}

fn add(a: [u64; 2], b: [u64; 2]) -> [u64; 2] {
    [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])]
}

/// The sums of k and of k² for k below `n`, modulo 2^64.
fn power_sums(n: u64) -> [u64; 2] {
    let n = u128::from(n);
    let (sum, odd) = (n * n.saturating_sub(1) / 2, (2 * n).saturating_sub(1));
    // The squares add up to sum × odd / 3. Dividing first keeps that right when it wraps.
    let squares = if odd.is_multiple_of(3) {
        sum.wrapping_mul(odd / 3)
    } else {
        (sum / 3).wrapping_mul(odd)
    };
    [sum as u64, squares as u64]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn power_sums_match_adding_up() {
        for n in 0..50 {
            let expected = (0..n).map(|k| [k, k * k]).fold([0; 2], add);
            assert_eq!(power_sums(n), expected, "{n}");
        }
    }

    #[test]
    fn a_ticket_given_out_twice_is_caught() {
        let contest = Contest {
            rivals: 4,
            addresses: 1,
            trips: 1,
            increment: 1,
            in_a_row: 1,
            from_zero: 1,
        };
        let check = |tallies: [[u64; 3]; 4]| {
            contest
                .check(&Output::simulated(&tallies), |word| word)
                .is_ok()
        };
        let honest = |ticket| [ticket, ticket * ticket, ticket];
        assert!(check([2, 0, 3, 1].map(honest)));
        assert!(!check([0, 1, 1, 3].map(honest)));
        assert!(!check([1, 1, 2, 2].map(honest)), "the sum alone is right");
        assert!(!check([[0, 0, 0], [1, 1, 1], [2, 4, 3], [3, 9, 3]]));
    }
}
