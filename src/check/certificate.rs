//! What the page of `check` and `soak` adds for each card, so that it can go to a vendor by itself.

use super::live::CHECKED;
use crate::record::{CaseResult, EccErrors, Hardware, Health, JudgedFigure, Record, Status};
use crate::report::document::{Block, Column, Facts, List, Row, Tone};
use crate::report::format::{self, count, decimal};
use crate::report::run::Sections;
use crate::report::sweep::group_by;
use crate::report::{chart, health};
use crate::suite;
use crate::units::{Bytes, elapsed, whole};

const NOT_REPORTED: &str = "not reported";
const NEVER_TESTED: &str = "A check never tests graphics, ray-tracing units, video engines, display outputs \
                            or the tensor copy engine.";

pub(super) struct Certificate;

impl Sections for Certificate {
    fn evidence(&self, record: &Record, health: &Health) -> Vec<Block> {
        let map = (health.device).and_then(|index| chart::unit_map(&record.devices[index], health));
        vec![Block::charts(Vec::from_iter(map))]
    }

    fn details(&self, record: &Record, health: &Health) -> Vec<Block> {
        let Some(index) = health.device else {
            return Vec::new();
        };
        let results = Vec::from_iter(record.results.iter().filter(|r| r.device == index));
        let facts = vec![identity(record, index), error_history(record, index)];
        let mut blocks = vec![Block::Facts(facts)];
        blocks.extend(tests(record, health, &results));
        let parts = (health.coverage.iter()).filter(|coverage| !coverage.parts.is_empty());
        blocks.extend(parts.filter_map(|coverage| {
            Block::caption(&format!("The screen tested {}.", coverage.parts.join(", ")))
        }));
        blocks.push(Block::List(not_tested(record, index, health, &results)));
        blocks
    }
}

fn identity(record: &Record, index: usize) -> Facts {
    let device = &record.devices[index];
    let of_hardware =
        |fact: fn(&Hardware) -> &Option<String>| fact(device.hardware.as_ref()?).clone();
    let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let date = match record.started.strip_suffix('Z') {
        Some(time) => Some(time.replace('T', " ") + " UTC"),
        None => given(&record.started),
    };
    let facts = [
        ("Host", given(&record.host)),
        ("Date", date),
        ("Model", Some(device.product())),
        ("PCI address", device.pci_address.clone()),
        ("Serial number", of_hardware(|facts| &facts.serial)),
        ("UUID", device.uuid.clone()),
        ("VBIOS", of_hardware(|facts| &facts.vbios)),
        ("Driver", given(&device.driver)),
    ];
    facts_under("Identity", facts)
}

/// The counts since boot and over the card's life were read before the test.
fn error_history(record: &Record, index: usize) -> Facts {
    let hardware = record.devices[index].hardware.clone().unwrap_or_default();
    let errors = |errors: EccErrors| {
        let (corrected, uncorrected) = (whole(errors.corrected), whole(errors.uncorrected));
        format!("{corrected} corrected, {uncorrected} uncorrected")
    };
    let history = record.memory_history(index);
    let state = |pending: bool, failed: bool| match (failed, pending) {
        (true, _) => "; one could not be replaced",
        (false, true) => "; one waits for a reset",
        (false, false) => "",
    };
    let rows = history.remapped_rows.map(|rows| {
        let (corrected, uncorrected) = (rows.correctable, rows.uncorrectable);
        let state = state(rows.pending, rows.failed);
        format!("{corrected} after corrected errors, {uncorrected} after uncorrected{state}")
    });
    let spare = hardware.spare_rows.map(|banks| {
        let levels = banks.by_level().into_iter().filter(|&(_, banks)| banks > 0);
        let levels = levels.map(|(level, banks)| format!("{level} in {}", count(banks, "bank")));
        Vec::from_iter(levels).join(", ")
    });
    let ecc = (hardware.ecc_enabled).map(|is_on| if is_on { "on" } else { "off" }.to_owned());
    let mut facts = vec![
        ("ECC", ecc),
        ("During the test", history.errors_in_run.map(errors)),
        ("Before, since boot", hardware.ecc_since_boot.map(errors)),
        ("Before, in its life", hardware.ecc_lifetime.map(errors)),
        ("Replaced rows", rows),
        ("Spare rows left", spare),
    ];
    // Only cards that cannot replace rows retire pages.
    facts.extend(hardware.retired_pages.map(|pages| {
        let state = state(pages.pending, pages.failed);
        ("Retired pages", Some(format!("{}{state}", pages.count)))
    }));
    facts_under("Memory errors", facts)
}

fn facts_under(
    title: &'static str,
    facts: impl IntoIterator<Item = (&'static str, Option<String>)>,
) -> Facts {
    let facts =
        (facts.into_iter()).map(|(name, value)| (name, value.unwrap_or(NOT_REPORTED.to_owned())));
    Facts::new(title, facts)
}

/// A row for each figure that was judged, and for each other benchmark that ran.
fn tests(record: &Record, health: &Health, results: &[&CaseResult]) -> Option<Block> {
    const COLUMNS: [Column; 7] = [
        Column::Words("Test"),
        Column::Numbers("Time"),
        Column::Numbers("Figure"),
        Column::Numbers("A healthy card"),
        Column::Numbers("Of limit"),
        Column::Numbers("Normal"),
        Column::Words("Result"),
    ];
    let ran = results
        .iter()
        .copied()
        .filter(|r| r.status != Status::Skipped);
    let mut rows = Vec::new();
    for (benchmark, cases) in group_by(ran, |result| &result.benchmark) {
        let judged = (health.figures.iter())
            .map(|figure| (&record.results[figure.index.result], Some(figure)))
            .filter(|(result, _)| result.benchmark == *benchmark);
        let mut shown = Vec::from_iter(judged);
        let failure = cases.iter().find(|case| case.status.is_failure());
        let best = cases.iter().max_by(|a, b| a.speed().total_cmp(&b.speed()));
        shown.extend(
            failure
                .or(best.filter(|_| shown.is_empty()))
                .map(|&case| (case, None)),
        );
        let mut time = elapsed(cases.iter().map(|case| case.seconds).sum());
        for (case, judged) in shown {
            rows.push(test_row(
                record,
                health,
                case,
                judged,
                &std::mem::take(&mut time),
            ));
        }
    }
    Block::table(&COLUMNS, rows)
}

fn test_row(
    record: &Record,
    health: &Health,
    case: &CaseResult,
    judged: Option<&JudgedFigure>,
    time: &str,
) -> Row {
    let index = judged.map_or_else(
        || record.index_of(case, None),
        |figure| figure.index.clone(),
    );
    let further = (case.details.figures.iter()).find(|f| Some(&f.name) == index.further.as_ref());
    let figure = further
        .map(|f| (f.value, f.unit))
        .or(case.value.zip(case.unit));
    let floor = judged.zip(figure).and_then(|(judged, (value, unit))| {
        let floor = value * judged.floor_percent? / judged.percent_of_limit;
        floor
            .is_finite()
            .then(|| format!("at least {}", format::readable(floor, unit)))
    });
    let share = judged
        .map(|judged| judged.percent_of_limit)
        .or(case.share_of_limit());

    let kind =
        suite::find(&case.benchmark).and_then(|known| case.params.text(known.peak_for_each?.name));
    let title = [
        Some(format::plain_title(&case.benchmark)),
        kind,
        index.further.as_deref(),
    ];
    let (tone, outcome) = match case.status {
        Status::Passed if health.low_figures.contains(&index) => {
            (Tone::Bad, "right, LOW".to_owned())
        }
        Status::Passed => (Tone::Good, "right".to_owned()),
        failure => (
            Tone::Bad,
            failure.to_string().replace('_', " ").to_uppercase(),
        ),
    };
    let cells = [
        Vec::from_iter(title.into_iter().flatten()).join(", "),
        time.to_owned(),
        figure.map_or(String::new(), |(value, unit)| format::readable(value, unit)),
        floor.unwrap_or_default(),
        share.map_or(String::new(), |share| decimal(share, 0) + "%"),
        (judged.and_then(|judged| judged.normal_percent))
            .map_or(String::new(), |[low, high]| format!("{low:.0}–{high:.0}%")),
        outcome,
    ];
    Row::new(tone, &cells.each_ref().map(String::as_str))
}

fn not_tested(record: &Record, index: usize, health: &Health, results: &[&CaseResult]) -> List {
    let device = &record.devices[index];
    let mut items = Vec::new();
    let coverage = health.coverage.clone().unwrap_or_default();
    items.extend(health::left_untested(&coverage).map(|left| format!("By the screen: {left}.")));
    let rest = Bytes(device.memory.saturating_sub(coverage.memory_tested));
    items.extend(match coverage.memory_tested {
        0 => Some("The bulk of the card's memory: no soak went through it.".to_owned()),
        _ => (rest.0 > 0).then(|| format!("{rest} of the card's memory.")),
    });
    let skipped = results
        .iter()
        .filter(|result| result.status == Status::Skipped);
    for (benchmark, reason) in group_by(skipped, |r| (&r.benchmark, &r.reason)).into_keys() {
        let reason = reason.as_deref().unwrap_or_default();
        items.push(format!(
            "{}, skipped: {reason}.",
            format::plain_title(benchmark)
        ));
    }
    let planned = (record.planned.iter().filter(|plan| plan.device == index))
        .flat_map(|plan| plan.cases.keys().map(String::as_str));
    let possible =
        (CHECKED.iter()).filter(|known| known.partner.is_none() || record.gpus().len() > 1);
    let absent = (possible.map(|known| known.name).chain(planned))
        .filter(|&name| results.iter().all(|result| result.benchmark != name));
    let absent = Vec::from_iter(group_by(absent, |name| format::plain_title(name)).into_keys());
    items.extend((!absent.is_empty()).then(|| format!("Not run: {}.", absent.join(", "))));
    items.push(NEVER_TESTED.to_owned());
    List::new("Not tested", items)
}
