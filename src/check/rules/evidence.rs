//! Whether a card with no finding has earned `healthy`. It is not enough that no rule fired.

use super::failures::brief_reason;
use super::speed::{Speed, is_credible};
use super::{Card, Diagnosis, like_cards};
use crate::assess::thresholds::{FLOORS, Floor, Part};
use crate::record::{CaseResult, Cause, Profile, Status, WarningCode};
use crate::suite::memory::on_chip;
use crate::suite::{self, soak::SOAK};

pub(super) fn judge(card: &Card, like: &[&Card], speed: &Speed, diagnosis: &mut Diagnosis) {
    if let Some(evidence) = skipped(card) {
        return diagnosis.find(Cause::Untested, evidence);
    }
    if let Some(evidence) = unfinished(card) {
        let remedy = "Check again, and let it run to its end.";
        return diagnosis.find_with_remedy(Cause::Untested, evidence, remedy);
    }
    if card.device.is_software() {
        return diagnosis
            .doubt("This device computes on the host's processor, so its speed is not judged.");
    }
    if card.record.profile == Profile::Smoke {
        return diagnosis.doubt(
            "The smoke profile is too brief to show the speed. To judge that, run `gpugauge check`.",
        );
    }

    let without_limits = [like_cards::compared(card, like), own_floors(card)].concat();
    let has_basis = |part| {
        // Where one figure cannot be true, so may those that have no limit to show it.
        let is_suspect = results_testing(card, part).any(CaseResult::is_above_limit);
        speed.floors_applied().any(|floor| tests(floor, part))
            || !is_suspect && without_limits.iter().any(|floor| tests(floor, part))
    };
    let mut unjudged = vec![Part::Memory, Part::Arithmetic];
    unjudged.retain(|&part| !has_basis(part));
    if !unjudged.is_empty() {
        diagnosis.doubt(missing_basis(card, &unjudged));
    }
}

/// No verdict may suggest a test at full power that did not take place. And a load that broke may
/// have met a fault which no other test reaches.
pub(super) fn judge_load(card: &Card, diagnosis: &mut Diagnosis) {
    for (code, text) in card.results_of(&SOAK).flat_map(CaseResult::coded_warnings) {
        let note = format!("In this test, {text}.");
        match code {
            WarningCode::PartialLoad => diagnosis.note(note),
            WarningCode::BrokenLoad => diagnosis.doubt(note),
            _ => {}
        }
    }
}

/// Most skips only mean that the card lacks a feature. These leave it without a test.
fn skipped(card: &Card) -> Option<String> {
    let is_skipped = |result: &&CaseResult| result.status == Status::Skipped;
    if let Some(soak) = card.results_of(&SOAK).find(is_skipped) {
        return Some(format!(
            "the load did not run its time: {}",
            brief_reason(soak)
        ));
    }
    let first = card.results.first()?;
    (card.results.iter().all(is_skipped)).then(|| {
        format!(
            "every case was skipped, the first because {}",
            brief_reason(first)
        )
    })
}

fn unfinished(card: &Card) -> Option<String> {
    let planned = (card.record.planned.iter()).filter(|plan| plan.device == card.index);
    let ended = |name: &String| card.results.iter().filter(|r| r.benchmark == *name).count();
    let lacking = (planned.flat_map(|plan| &plan.cases))
        .filter_map(|(name, &cases)| (ended(name) < cases).then_some(name.as_str()));
    let lacking = Vec::from_iter(lacking);
    match (card.record.interrupted, &lacking[..]) {
        (true, _) => Some("the run was stopped before its end, or is still going".to_owned()),
        (false, []) if card.results.is_empty() => Some("no case ran".to_owned()),
        (false, []) => None,
        (false, names) => Some(format!("results of {} are missing", names.join(", "))),
    }
}

/// Local memory runs at the core's clock and so shares the floors of arithmetic, but it computes
/// nothing.
fn tests(floor: &Floor, part: Part) -> bool {
    floor.part == part && floor.benchmark.name != on_chip::LOCAL.name
}

fn results_testing<'a>(card: &Card<'a>, part: Part) -> impl Iterator<Item = &'a CaseResult> {
    let floors = FLOORS.iter().filter(move |floor| tests(floor, part));
    floors.flat_map(|floor| card.results_of(floor.benchmark))
}

/// The kinds of figure that the user has bounded from below, if the card met all that was asked.
fn own_floors(card: &Card) -> Vec<&'static Floor> {
    let judgements = || (card.record.expectations.iter()).filter(|j| j.device == Some(card.index));
    let is_bounded = |floor: &&Floor| {
        judgements().any(|judgement| judgement.floor_of.contains(floor.benchmark.name))
            && (card.results_of(floor.benchmark)).any(|result| is_credible(card, result))
    };
    match judgements().all(|judgement| judgement.met) {
        true => FLOORS.iter().filter(is_bounded).collect(),
        false => Vec::new(),
    }
}

/// What would let the speed of `parts` be judged.
fn missing_basis(card: &Card, parts: &[Part]) -> String {
    let is_usable = |result: &CaseResult| {
        let is_current = suite::find(&result.benchmark).is_some_and(|b| b.method == result.method);
        is_current && is_credible(card, result)
    };
    let mut unmeasured = parts.to_vec();
    unmeasured.retain(|&part| !results_testing(card, part).any(is_usable));
    let names = |parts: &[Part]| {
        let name = |part: &Part| match part {
            Part::Memory => "memory",
            Part::Arithmetic => "arithmetic",
        };
        Vec::from_iter(parts.iter().map(name)).join(" or ")
    };
    match unmeasured.is_empty() {
        true => format!(
            "No theoretical limit is known for its {}. A second card of this model on the same \
             host would give a basis. So would floors of your own, with --expect.",
            names(parts)
        ),
        false => format!(
            "This run has no figure by which to judge the speed of {}. Run `gpugauge check`.",
            names(&unmeasured)
        ),
    }
}
