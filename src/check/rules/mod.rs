//! Says whether each measured device is healthy. It reads figures, limits and telemetry, and
//! never the wording of a warning.

mod card;
mod clocks;
mod damage;
mod evidence;
mod failures;
mod identity;
mod like_cards;
mod links;
mod low_figures;
mod missing;
mod nvlinks;
mod peer_copies;
#[cfg(test)]
mod published_tests;
mod rate_decline;
mod remedy;
mod screen;
mod sharing;
mod speed;
mod xids;

use crate::record::{Cause, Command, Coverage, Finding, Health, HealthVerdict, Profile, Record};
use card::Card;
use speed::Speed;

/// Whether a record is of the card, and not of a user's kernel or job, whose faults are its own.
pub(crate) fn applies_to(record: &Record) -> bool {
    record.command != Command::Other
}

/// The verdicts of the command that made the record.
pub(crate) fn judge(record: &Record) -> Vec<Health> {
    judge_for(record.command, record)
}

/// An entry for each device that was to be tested, and then one for the host if something concerns
/// no such device. There are none unless health [`applies_to`] the record.
pub(crate) fn judge_for(command: Command, record: &Record) -> Vec<Health> {
    if !applies_to(record) {
        return Vec::new();
    }
    let mut entries = judge_cards(record);
    let lacks_cards = command == Command::Check && entries.is_empty();
    entries.extend(missing::judge_host(record, lacks_cards));
    for health in &mut entries {
        health.fails_command = super::gate::fails(command, record, health);
    }
    entries
}

/// An entry for each device that was to be tested, whichever command ran.
pub(crate) fn judge_cards(record: &Record) -> Vec<Health> {
    let cards = Card::all_of(record);
    cards.iter().map(|card| judge_card(card, &cards)).collect()
}

/// A finding with the usual remedy for its cause.
pub(crate) fn finding(code: Cause, evidence: String) -> Finding {
    Finding {
        code,
        evidence,
        remedy: remedy::of(code).to_owned(),
        units: Vec::new(),
        parts: Vec::new(),
        repeat: None,
    }
}

/// What has been found about one device so far.
#[derive(Default)]
struct Diagnosis {
    findings: Vec<Finding>,
    notes: Vec<String>,
    /// Whether something keeps the device from being called healthy, though nothing is wrong.
    is_in_doubt: bool,
    coverage: Option<Coverage>,
}

impl Diagnosis {
    /// A cause is named once, with all its evidence, units and parts.
    fn add(&mut self, new: Finding) {
        let Some(known) = (self.findings.iter_mut()).find(|known| known.code == new.code) else {
            return self.findings.push(new);
        };
        known.evidence += &format!("; {}", new.evidence);
        known.units.extend(new.units);
        known.units.sort_unstable();
        known.units.dedup();
        for part in new.parts {
            if !known.parts.contains(&part) {
                known.parts.push(part);
            }
        }
        known.repeat = known.repeat.take().or(new.repeat);
    }

    fn find(&mut self, code: Cause, evidence: String) {
        self.add(finding(code, evidence));
    }

    /// As [`Self::find`], where the cause's usual remedy would not help.
    fn find_with_remedy(&mut self, code: Cause, evidence: String, remedy: &str) {
        self.add(Finding {
            remedy: remedy.to_owned(),
            ..finding(code, evidence)
        });
    }

    /// Blames the first of `explanations` that has been found, and `symptom` only if none has.
    fn explain(&mut self, explanations: &[Cause], symptom: Cause, evidence: String) {
        let cause = explanations.iter().find(|&&cause| self.has(cause));
        self.find(*cause.unwrap_or(&symptom), evidence);
    }

    fn has(&self, cause: Cause) -> bool {
        self.findings.iter().any(|finding| finding.code == cause)
    }

    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn doubt(&mut self, note: impl Into<String>) {
        self.is_in_doubt = true;
        self.note(note);
    }

    fn conclude(mut self, record: &Record, device: Option<usize>, summary: String) -> Health {
        let mut verdict = match self.is_in_doubt {
            true => HealthVerdict::Unknown,
            false => HealthVerdict::Healthy,
        };
        // This release cannot judge again what a newer one found, so that stands.
        for stored in record.health.iter().filter(|entry| entry.device == device) {
            for newer in (stored.findings.iter()).filter(|f| matches!(f.code, Cause::Newer(_))) {
                self.findings.push(newer.clone());
                verdict = verdict.max(stored.verdict);
            }
        }
        self.findings.sort_by_key(|finding| finding.code);
        let verdict = (self.findings.iter()).fold(verdict, |worst, f| worst.max(f.code.verdict()));
        Health {
            device,
            verdict,
            findings: self.findings,
            summary,
            notes: self.notes,
            coverage: self.coverage,
            figures: Vec::new(),
            low_figures: Vec::new(),
            fails_command: false,
        }
    }
}

/// Causes come before symptoms, so that a symptom can be put down to a cause.
fn judge_card<'a>(card: &Card<'a>, all: &[Card<'a>]) -> Health {
    let (mut diagnosis, speed) = (Diagnosis::default(), Speed::of(card));
    let like: Vec<&Card> = all.iter().filter(|other| card.is_like(other)).collect();

    damage::judge(card, &mut diagnosis);
    sharing::judge(card, &speed, &mut diagnosis);
    screen::judge(card, &mut diagnosis);
    failures::judge(card, &mut diagnosis);
    identity::judge(card, &mut diagnosis);
    // A vGPU's clocks and link are its host's to set.
    if !card.device.is_vgpu() {
        clocks::judge(card, &speed, &mut diagnosis);
        links::judge(card, &mut diagnosis);
        like_cards::judge_readings(card, &like, &mut diagnosis);
    }
    nvlinks::judge(card, &like, &mut diagnosis);
    missing::note_cards_hidden_by_mig(card, &mut diagnosis);
    peer_copies::judge(card, &mut diagnosis);
    evidence::judge_load(card, &mut diagnosis);

    if !card.device.is_software() && card.record.profile != Profile::Smoke {
        rate_decline::judge(card, &mut diagnosis);
        speed.judge(&mut diagnosis);
        like_cards::judge_figures(card, &like, &mut diagnosis);
    }
    if diagnosis.findings.is_empty() {
        evidence::judge(card, &like, &speed, &mut diagnosis);
    }
    let mut health = diagnosis.conclude(card.record, Some(card.index), speed.summary());
    health.figures = speed.judged_figures();
    health.low_figures = low_figures::of(card, &like, &speed, &health);
    health
}
