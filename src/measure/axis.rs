//! The settings of a benchmark that a user can sweep.

use super::shrink::Arrays;
use crate::datasheet::known_cache;
use crate::record::{Device, Profile, Shrunk, Value};
use crate::text::suggest;
use crate::units::Bytes;
use crate::value_parsing;

/// A setting, with its default values in the syntax of `--set`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    kind: Kind,
    standard: &'static str,
    smoke: Option<&'static str>,
    full: Option<&'static str>,
    software: Option<&'static str>,
    further: Option<FurtherDefault>,
    takes_auto: bool,
    passes_the_caches: bool,
    arrays: Arrays,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Size { least: u64, most: u64 },
    Count { least: u64, most: u64 },
    Choice(&'static [&'static str]),
}

/// A value that only some devices have among their defaults.
#[derive(Clone, Copy, Debug)]
struct FurtherDefault {
    value: &'static str,
    is_for: fn(&Device) -> bool,
}

/// The most values that a range may have in each doubling.
const FINEST_RANGE: u64 = 64;

impl Axis {
    const fn new(
        name: &'static str,
        about: &'static str,
        kind: Kind,
        standard: &'static str,
    ) -> Self {
        Self {
            name,
            about,
            kind,
            standard,
            smoke: None,
            full: None,
            software: None,
            further: None,
            takes_auto: false,
            passes_the_caches: false,
            arrays: Arrays {
                count: 0,
                on_host: 0,
                element: Bytes(1),
            },
        }
    }

    /// Bytes. Reports take the names `size` and `chunk` to mean that.
    pub(crate) const fn size(
        name: &'static str,
        about: &'static str,
        standard: &'static str,
    ) -> Self {
        Self::new(
            name,
            about,
            Kind::Size {
                least: 4,
                most: u64::MAX,
            },
            standard,
        )
    }

    pub(crate) const fn count(
        name: &'static str,
        about: &'static str,
        standard: &'static str,
    ) -> Self {
        Self::new(
            name,
            about,
            Kind::Count {
                least: 1,
                most: u32::MAX as u64,
            },
            standard,
        )
    }

    pub(crate) const fn choice(
        name: &'static str,
        about: &'static str,
        choices: &'static [&'static str],
        standard: &'static str,
    ) -> Self {
        Self::new(name, about, Kind::Choice(choices), standard)
    }

    /// The least and the most that a size or a count may be.
    pub(crate) const fn within(mut self, least: u64, most: u64) -> Self {
        self.kind = match self.kind {
            Kind::Size { .. } => Kind::Size { least, most },
            Kind::Count { .. } => Kind::Count { least, most },
            Kind::Choice(_) => panic!("a choice has no bounds"),
        };
        self
    }

    /// A count may also be `auto`, which leaves it to the benchmark.
    pub(crate) const fn or_auto(mut self) -> Self {
        self.takes_auto = true;
        self
    }

    pub(crate) const fn smoke(mut self, values: &'static str) -> Self {
        self.smoke = Some(values);
        self
    }

    pub(crate) const fn full(mut self, values: &'static str) -> Self {
        self.full = Some(values);
        self
    }

    /// Takes the place of the standard values where kernels run on the host's cores.
    pub(crate) const fn software(mut self, values: &'static str) -> Self {
        self.software = Some(values);
        self
    }

    /// Adds `value` to the defaults of the devices that it `is_for`, in every profile.
    pub(crate) const fn further(
        mut self,
        value: &'static str,
        is_for: fn(&Device) -> bool,
    ) -> Self {
        self.further = Some(FurtherDefault { value, is_for });
        self
    }

    /// On a GPU with a large cache, the default sweep goes on to four times that cache.
    pub(crate) const fn past_the_caches(mut self) -> Self {
        self.passes_the_caches = true;
        self
    }

    /// A case holds this many buffers of the size. Defaults then shrink to fit the device, and a
    /// user's size that does not fit is skipped before the benchmark starts.
    pub(crate) const fn arrays(mut self, count: u64) -> Self {
        self.arrays.count = count;
        self
    }

    /// For a transfer: the host holds up to this many of the size, beside a card's [`Self::arrays`].
    pub(crate) const fn on_host(mut self, count: u64) -> Self {
        self.arrays.on_host = count;
        self
    }

    /// A count is the length of one buffer of `T`, and is fitted to the device as a size is.
    pub(crate) const fn length_of<T>(mut self) -> Self {
        self.arrays.element = Bytes::of::<T>(1);
        self.arrays(1)
    }

    pub(crate) fn choices(&self) -> Option<&'static [&'static str]> {
        match self.kind {
            Kind::Choice(choices) => Some(choices),
            _ => None,
        }
    }

    pub(crate) fn default_text(&self, profile: Profile, on_software: bool) -> &'static str {
        let of_profile = match profile {
            Profile::Smoke => self.smoke,
            Profile::Standard => None,
            Profile::Full => self.full,
        };
        let of_device = self.software.filter(|_| on_software);
        of_profile.or(of_device).unwrap_or(self.standard)
    }

    /// Whether a lone default may differ from one device to the next.
    pub(crate) fn follows_device(&self) -> bool {
        self.arrays.count > 0 || (self.software.is_some() && self.choices().is_none())
    }

    /// The defaults that fit the device, and what became of those that do not.
    pub(crate) fn defaults(
        &self,
        profile: Profile,
        device: &Device,
    ) -> (Vec<Value>, Option<Shrunk>) {
        let text = self.default_text(profile, device.is_software());
        let mut values = self.parse(text).expect("a test parses every default");
        let further = self.further.filter(|further| (further.is_for)(device));
        values.extend(further.map(|further| Value::from(further.value)));
        if self.passes_the_caches && profile != Profile::Smoke && !device.is_software() {
            self.extend_to(known_cache(device) * 4, &mut values);
        }
        let sizes = values.iter().map(|value| match value {
            Value::Count(size) => Some(*size),
            Value::Text(_) => None,
        });
        match (sizes.collect::<Option<Vec<_>>>(), self.kind) {
            (Some(sizes), Kind::Size { least, .. } | Kind::Count { least, .. }) => {
                let (sizes, shrunk) = self.arrays.fit(self.name, &sizes, least, device);
                (sizes.into_iter().map(Value::Count).collect(), shrunk)
            }
            _ => (values, None),
        }
    }

    /// Adds two sizes to each doubling.
    fn extend_to(&self, wanted: Bytes, sizes: &mut Vec<Value>) {
        while let (Some(&Value::Count(last)), Kind::Size { most, .. }) = (sizes.last(), self.kind)
            && last < wanted.0.min(most / 2)
        {
            sizes.extend([last / 2 * 3, last * 2].map(Value::Count));
        }
    }

    pub(super) fn needs(&self, value: &Value) -> super::Needs {
        match value {
            Value::Count(size) => self.arrays.needs(*size),
            Value::Text(_) => super::Needs::default(),
        }
    }

    /// Refuses a list from the command line that could be read in two ways.
    pub(crate) fn check_typed(&self, list: &str) -> Result<(), String> {
        match self.kind {
            Kind::Size { most, .. } => value_parsing::check_commas(list, most)
                .and_then(|()| value_parsing::check_shared_unit(list)),
            Kind::Count { most, .. } => value_parsing::check_commas(list, most),
            Kind::Choice(_) => Ok(()),
        }
    }

    /// Reads `A,B,…`, where `A..B` doubles from A to B and `A..B/4` takes four steps a doubling.
    pub(crate) fn parse(&self, text: &str) -> Result<Vec<Value>, String> {
        let mut values = Vec::new();
        for item in text.split(',').map(str::trim) {
            match (self.kind, item.split_once("..")) {
                _ if self.takes_auto && item.eq_ignore_ascii_case("auto") => {
                    values.push(Value::from("auto"));
                }
                (Kind::Choice(choices), _) => {
                    let known = choices.iter().find(|c| c.eq_ignore_ascii_case(item));
                    let unknown = || {
                        format!(
                            "`{item}` is unknown; {}",
                            suggest(item, choices.iter().copied())
                        )
                    };
                    values.push(Value::from(*known.ok_or_else(unknown)?));
                }
                (_, None) => values.push(Value::Count(self.number(item)?)),
                (_, Some((from, rest))) => {
                    values.extend(self.range(from, rest)?.into_iter().map(Value::Count))
                }
            }
        }
        let mut seen = std::collections::HashSet::new();
        values.retain(|value| seen.insert(value.clone()));
        Ok(values)
    }

    fn range(&self, from: &str, rest: &str) -> Result<Vec<u64>, String> {
        let (to, steps) = rest.split_once('/').unwrap_or((rest, "1"));
        let (from, to) = (self.number(from)?, self.number(to)?);
        let steps = (steps.trim().parse().ok())
            .filter(|steps| (1..=FINEST_RANGE).contains(steps))
            .ok_or(format!(
                "`{steps}` is not a number of steps from 1 to {FINEST_RANGE}"
            ))?;
        if from > to {
            return Err("a range must go upwards".to_owned());
        }
        let doublings = std::iter::successors(Some(from), |base| base.checked_mul(2));
        let stepped = doublings.flat_map(|base| {
            (steps..2 * steps)
                .map(move |step| u128::from(base) * u128::from(step) / u128::from(steps))
        });
        Ok(stepped
            .take_while(|&value| value <= u128::from(to))
            .map(|value| value as u64)
            .collect())
    }

    fn number(&self, text: &str) -> Result<u64, String> {
        let text = text.trim();
        let (parsed, least, most) = match self.kind {
            Kind::Size { least, most } => (text.parse().map(|Bytes(size)| size), least, most),
            Kind::Count { least, most } => (
                value_parsing::count(text).map_err(|e| e.to_string()),
                least,
                most,
            ),
            Kind::Choice(_) => unreachable!("choices are not numbers"),
        };
        let spelled = |bound| Value::Count(bound).formatted_for(self.name);
        match parsed.map_err(|problem| format!("`{text}`: {problem}"))? {
            number if number < least => {
                Err(format!("`{text}` is below the least, {}", spelled(least)))
            }
            number if number > most => {
                Err(format!("`{text}` is above the most, {}", spelled(most)))
            }
            number => Ok(number),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Axis = Axis::size("size", "", "4GiB").arrays(3);

    fn counts(values: &[u64]) -> Vec<Value> {
        values.iter().copied().map(Value::Count).collect()
    }

    #[test]
    fn lists_and_ranges_expand_without_repeats() {
        assert_eq!(SIZE.parse("8, 4..16"), Ok(counts(&[8, 4, 16])));
        assert_eq!(
            SIZE.parse("1KiB..2KiB/4"),
            Ok(counts(&[1024, 1280, 1536, 1792, 2048]))
        );
    }

    #[test]
    fn bad_values_are_refused() {
        for text in ["", "0", "-1", "3", "x", "8,", "16..8", "4..8/0", "1e30"] {
            assert!(SIZE.parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_default_halves_until_it_fits() {
        let device = Device {
            memory: 8 << 30,
            max_allocation: 2 << 30,
            ..Device::default()
        };
        assert_eq!(
            SIZE.defaults(Profile::Standard, &device).0,
            counts(&[1 << 30])
        );
    }
}
