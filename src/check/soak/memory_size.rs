//! How much memory a soak tests.

use std::str::FromStr;

use crate::measure::Needs;
use crate::record::{Device, MemoryLimit, Shrunk};
use crate::suite::compute::tensor;
use crate::suite::soak::SIZE;
use crate::units::Bytes;

/// Where the driver does not say how much is free, others may hold a good part of the memory.
const PERCENT_OF_UNKNOWN: f64 = 80.0;
const PERCENT_OF_HOSTS: f64 = 10.0;
/// A desktop takes more memory whenever a window opens, and stalls if there is none.
const FOR_A_DISPLAY: Bytes = Bytes::mib(1024);
/// What a large card keeps free for the screen and the operands of the arithmetic loads.
const FOR_OTHER_LOADS: Bytes = Bytes::mib(384);
/// The same where the vendor's product is the heaviest load: its matrices, and the library's code.
const FOR_LOADS_WITH_VENDORS: Bytes = Bytes::mib(1280);
const GRAIN: Bytes = Bytes::mib(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MemorySize {
    Size(Bytes),
    Percent(f64),
}

impl FromStr for MemorySize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(number) = text.trim().strip_suffix('%') else {
            return match text.parse()? {
                size if size < GRAIN => Err(format!(
                    "a size must be at least {GRAIN}, and a share needs its %"
                )),
                size => Ok(Self::Size(size)),
            };
        };
        match number.trim().parse() {
            Ok(percent) if percent > 0.0 && percent <= 100.0 => Ok(Self::Percent(percent)),
            _ => Err("a share must be above 0% and at most 100%".to_owned()),
        }
    }
}

/// The size to test, in whole mebibytes. If a share would leave the driver, the other loads or the
/// other `workers` too little memory, it tests less.
pub(super) fn size_on(
    amount: Option<MemorySize>,
    device: &Device,
    workers: usize,
) -> Result<(Bytes, Option<Shrunk>), String> {
    let known = device.free_memory.device;
    let free = Bytes(known.map_or(device.memory, |free| free.min(device.memory)));
    let in_grains = |size: Bytes| GRAIN * (size.0 / GRAIN.0).max(1);
    let usual = match known {
        _ if device.shares_host_memory => PERCENT_OF_HOSTS,
        None => PERCENT_OF_UNKNOWN,
        Some(_) => 100.0,
    };
    let has_display = may_drive_display(device);
    let wanted = match amount.unwrap_or(MemorySize::Percent(usual)) {
        MemorySize::Size(size) if size > free => {
            return Err(format!("{size} is more than the {free} that is free"));
        }
        MemorySize::Size(size) => return Ok((in_grains(size), None)),
        MemorySize::Percent(percent) => in_grains(Bytes((free.0 as f64 * percent / 100.0) as u64)),
    };
    let device = device.shared_by(workers);
    let claims = Needs::filling(wanted).claims(&device);
    let Some(tightest) = claims
        .filter(|c| !c.limit.is_fixed())
        .min_by_key(|c| c.room)
    else {
        return Ok((wanted, None));
    };
    let for_loads = match tensor::needs_tcgen05(&device) {
        true => FOR_LOADS_WITH_VENDORS,
        false => FOR_OTHER_LOADS,
    };
    let for_loads = for_loads
        .min(Bytes(device.memory) / 16)
        .min(tightest.room / 2);
    let mut room = tightest.room - for_loads;
    if has_display && amount.is_none() {
        room = room - FOR_A_DISPLAY.min(room / 4);
    }
    let size = wanted.min(in_grains(room));
    // The reserve is part of the default, and no news.
    let is_reserve = amount.is_none() && tightest.limit == MemoryLimit::FreeDeviceMemory;
    let shrunk = (size < wanted && !is_reserve).then(|| Shrunk {
        axis: SIZE.name.to_owned(),
        from: wanted.0,
        limit: tightest.limit,
        // The arithmetic loads do not depend on the size, and a small test of memory has no limit.
        is_small: false,
    });
    Ok((size, shrunk))
}

/// Where the sensors do not say, a card for consumers probably does.
fn may_drive_display(device: &Device) -> bool {
    let known = device
        .hardware
        .as_ref()
        .and_then(|hardware| hardware.drives_display);
    known.unwrap_or(device.is_for_consumers())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn card(memory: u64, free: u64) -> Device {
        let mut device = Device {
            memory: Bytes::mib(memory).0,
            ..Device::default()
        };
        device.free_memory.device = Some(Bytes::mib(free).0);
        device
    }

    #[test]
    fn the_default_is_what_is_free_less_a_reserve() {
        let size = |text: &str, device: &Device| size_on(text.parse().ok(), device, 1);
        let small = card(2000, 1500);
        assert_eq!(size("", &small), Ok((Bytes::mib(1250), None)));
        let (mut large, reserve) = (card(81_000, 80_000), 768 + 384);
        assert_eq!(size("", &large), Ok((Bytes::mib(80_000 - reserve), None)));
        let desktop = Device {
            name: "GeForce".to_owned(),
            ..large.clone()
        };
        assert_eq!(
            size("", &desktop),
            Ok((Bytes::mib(80_000 - reserve - 1024), None))
        );
        large.free_memory.device = None;
        assert_eq!(size_on(None, &large, 1), Ok((Bytes::mib(64_800), None)));
        assert_eq!(size("12 %", &small), Ok((Bytes::mib(180), None)));
        assert!(size("2GiB", &small).is_err());
        let integrated = Device {
            memory: small.memory,
            shares_host_memory: true,
            ..Device::default()
        };
        assert_eq!(size("", &integrated), Ok((Bytes::mib(200), None)));
    }

    #[test]
    fn a_crowded_card_keeps_room_for_the_driver_and_the_other_loads() {
        let (size, shrunk) =
            size_on(Some(MemorySize::Percent(80.0)), &card(81_000, 3072), 1).unwrap();
        assert_eq!(size, Bytes::mib(3072 - 768 - 384));
        assert_eq!(shrunk.unwrap().from, Bytes::mib(2457).0);
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "80", "0%", "-5%", "101%", "NaN%", "half"] {
            assert!(text.parse::<MemorySize>().is_err(), "{text}");
        }
    }
}
