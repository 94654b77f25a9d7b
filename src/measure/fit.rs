//! Grows a launch from tiny, so that no command runs long enough to wake a display watchdog.

use std::time::Duration;

use super::{Case, CaseError, Launch, Result};

/// What a command should take at most. Twice this is still safe.
pub(super) const GENTLE: Duration = Duration::from_millis(50);
/// A software device has no watchdog, and a simulator's fixed cost alone can exceed `GENTLE`.
const LONGEST_IN_SOFTWARE: Duration = Duration::from_secs(1);
/// One timing never justifies more growth than this.
const MOST_GROWTH: f64 = 16.0;
/// A loop is compared with one this many times shorter, and must take half as long again.
const SHORTER: u32 = 4;

/// The size that should take `target`, if `size` took `time`.
pub(super) fn grown(size: usize, time: Duration, target: Duration) -> usize {
    let factor = target.div_duration_f64(time).min(MOST_GROWTH);
    ((size as f64 * factor) as usize).max(size + 1)
}

impl Case<'_> {
    /// Readies a launch that a benchmark queues by itself: splits it if it is long, and chooses
    /// the trips of a looping one so that it takes about `target`. It runs the kernel.
    pub(crate) fn fit(&self, launch: &mut Launch, target: Duration) -> Result<()> {
        self.confirm_group(launch)?;
        self.confirm_compute_units()?;
        launch.trips = launch.trips.map(|_| SHORTER.min(launch.most_trips));
        self.fit_rows(launch)?;
        self.check_trace_if_any()?;
        if launch.trips() >= SHORTER {
            self.fit_trips(launch, target)?;
        }
        Ok(())
    }

    /// Roughly how long a launch takes. It is unchecked, so it may size work but is no figure.
    pub(crate) fn estimate(&self, mut launch: Launch) -> Result<Duration> {
        self.fit(&mut launch, GENTLE)?;
        let pieces = launch.shape.rows() as f64 / launch.rows_at_once as f64;
        Ok(self.probe(&launch, launch.rows_at_once)?.mul_f64(pieces))
    }

    /// The quicker of two runs of the first rows. A driver may compile during the first.
    fn probe(&self, launch: &Launch, rows: usize) -> Result<Duration> {
        let timer = self.timer()?;
        let once = || {
            self.time_pieces(launch, Some(0..rows))
                .map(|timing| timer.estimate(timing))
        };
        Ok(once()?.min(once()?))
    }

    fn fit_rows(&self, launch: &mut Launch) -> Result<()> {
        let all = launch.shape.rows();
        let mut rows = if launch.divisible { 1 } else { all };
        while rows < all {
            let time = self.probe(launch, rows)?;
            // Until every compute unit has a group, more rows take no longer.
            let units = self.device().compute_units as usize;
            let idle_units = units / (rows * launch.shape.groups_in_row());
            if time >= GENTLE && idle_units < 2 {
                break;
            }
            rows = grown(rows, time, GENTLE * 3 / 2)
                .max(rows * idle_units.min(16))
                .min(all);
        }
        launch.rows_at_once = rows;
        Ok(())
    }

    fn fit_trips(&self, launch: &mut Launch, target: Duration) -> Result<()> {
        let mut trips = launch.trips();
        let longest = match self.device().is_software() {
            true => LONGEST_IN_SOFTWARE,
            false => GENTLE,
        };
        let mut time_of = |trips| {
            launch.trips = Some(trips);
            let time = self.probe(launch, launch.rows_at_once)?;
            launch.warmed += 2 * time;
            Result::Ok((time, launch.most_trips))
        };
        let (mut long, mut short) = (Duration::MAX, Duration::MAX);
        // Other processes only ever add time, so the quickest runs are compared.
        for _ in 0..40 {
            let (time, most) = time_of(trips)?;
            long = long.min(time);
            if long < target * 3 / 4 && trips < most {
                trips = grown(trips as usize, long, target).min(most as usize) as u32;
                (long, short) = (Duration::MAX, Duration::MAX);
                continue;
            }
            short = short.min(time_of(trips / SHORTER)?.0);
            if long >= short * 3 / 2 {
                launch.trips = Some(trips);
                return Ok(());
            }
            // A large fixed cost hides the loop too, so a longer one gets its chance.
            if long < longest && trips <= most / 2 {
                trips *= 2;
                (long, short) = (Duration::MAX, Duration::MAX);
            }
        }
        // Dropped launches take no time either, and are the plainer explanation.
        self.check_trace_if_any()?;
        Err(CaseError::Wrong(format!(
            "time does not grow with the work, so the loop was folded or cut short: \
             {trips} trips took {long:?}, and a quarter of them {short:?}"
        )))
    }
}
