//! A monotonic clock that stands still while the process is stopped, as by Ctrl-Z.
//!
//! A process cannot see SIGSTOP coming, so a thread keeps noting the time. Once the process has been
//! continued, the gap since the last note is the stop.

use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::system;

/// How often the time is noted, and so how much of a stop may count as running.
const HEARTBEAT: Duration = Duration::from_millis(20);

struct Clock {
    /// None until [`start`].
    noted: Option<Instant>,
    stopped: Duration,
    stops: u64,
}

static CLOCK: Mutex<Clock> = Mutex::new(Clock {
    noted: None,
    stopped: Duration::ZERO,
    stops: 0,
});

/// Call it before any thread starts. Without it, as in the library, this is the system's clock.
pub(crate) fn start() {
    system::watch_for_continues();
    let heartbeat = thread::Builder::new().spawn(|| {
        loop {
            thread::sleep(HEARTBEAT);
            stops();
        }
    });
    CLOCK.lock().unwrap_or_else(PoisonError::into_inner).noted =
        heartbeat.ok().map(|_| Instant::now());
}

pub(crate) fn now() -> Instant {
    read().0
}

/// The moment that lies so far ahead. A time too long for the clock counts as a century.
pub(crate) fn after(time: Duration) -> Instant {
    now() + time.min(Duration::from_secs(100 * 365 * 24 * 3600))
}

pub(crate) fn since(earlier: Instant) -> Duration {
    now().saturating_duration_since(earlier)
}

/// How many times the process has been stopped.
pub(crate) fn stops() -> u64 {
    read().1
}

/// The time and the number of stops.
fn read() -> (Instant, u64) {
    let mut clock = CLOCK.lock().unwrap_or_else(PoisonError::into_inner);
    let mut now = Instant::now();
    if let Some(noted) = clock.noted {
        if system::take_continue() {
            // The stop may have come just now.
            now = Instant::now();
            clock.stopped += (now - noted).saturating_sub(HEARTBEAT);
            clock.stops += 1;
        }
        clock.noted = Some(now);
    }
    (now - clock.stopped, clock.stops)
}
