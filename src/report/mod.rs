//! Renders runs, comparisons and fleets. Every format is a pure function of records.

pub(crate) mod amd;
mod chart;
mod check;
mod compare;
mod csv;
mod document;
mod fleet;
mod format;
mod health;
mod html;
mod junit;
mod markdown;
mod metrics;
mod readings;
mod run;
mod sweep;
mod terminal;

use std::path::Path;

use serde::Serialize;

use self::document::{Block, Detail, Passage};
pub(crate) use self::run::launch_lines;
use crate::analysis::compare::Comparison;
use crate::analysis::fleet::Fleet;
use crate::record::{Command, Record};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Table,
    // The table with a row for every case of every curve.
    Long,
    Json,
    Csv,
    Markdown,
    Junit,
    Html,
    Prometheus,
}

impl Format {
    /// The format that a file's extension asks for.
    pub(crate) fn of_file(path: &Path) -> Result<Self, String> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        match extension.to_lowercase().as_str() {
            "txt" => Ok(Self::Table),
            "json" => Ok(Self::Json),
            "csv" => Ok(Self::Csv),
            "md" | "markdown" => Ok(Self::Markdown),
            "xml" => Ok(Self::Junit),
            "html" | "htm" => Ok(Self::Html),
            "prom" => Ok(Self::Prometheus),
            _ => Err(format!(
                "cannot tell the format of {}: end its name in .json, .csv, .md, .xml, .html, .prom or .txt",
                path.display()
            )),
        }
    }
}

/// A format, and the columns that a table may fill.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Medium {
    pub(crate) format: Format,
    width: usize,
}

impl Medium {
    /// Longer lines are hard to read, and in shorter ones not even a figure stays whole.
    const WIDTHS: std::ops::RangeInclusive<usize> = 30..=100;

    /// A file or a pipe has no width of its own.
    pub(crate) fn new(format: Format, width: Option<usize>) -> Self {
        let (least, most) = Self::WIDTHS.into_inner();
        let width = width.map_or(most, |width| width.clamp(least, most));
        Self { format, width }
    }
}

/// The table carries ANSI styles, which the caller strips where they are not wanted.
pub(crate) fn render(record: &Record, medium: Medium) -> String {
    match record.command {
        Some(Command::Check) => render_check(std::slice::from_ref(record), medium),
        _ => record.render(medium),
    }
}

/// The records must hold their `health`.
pub(crate) fn render_check(records: &[Record], medium: Medium) -> String {
    check::Checkup(records).render(medium)
}

pub(crate) fn render_comparison(comparison: &Comparison, medium: Medium) -> String {
    comparison.render(medium)
}

pub(crate) fn render_fleet(fleet: &Fleet, medium: Medium) -> String {
    fleet.render(medium)
}

/// Something that can be shown in every format.
trait Report: Serialize {
    fn title(&self) -> String;

    /// The conclusion, in one line.
    fn verdict(&self) -> Passage;

    /// Everything but the title and the verdict, for the terminal and Markdown.
    fn text(&self, detail: Detail) -> Vec<Block>;

    /// What a terminal shows unless it is asked for every case.
    fn terminal_summary(&self) -> Vec<Block> {
        self.text(Detail::Summary)
    }

    /// The same as `text` for HTML, with charts, and with what matters most first.
    fn page(&self) -> Vec<Block>;

    fn csv(&self) -> csv::Csv;

    fn suites(&self) -> Vec<junit::Suite>;

    fn metrics(&self, metrics: &mut metrics::Metrics);

    fn render(&self, medium: Medium) -> String {
        let (title, verdict) = (self.title(), self.verdict());
        match medium.format {
            Format::Table => terminal::render(&self.terminal_summary(), &verdict, medium.width),
            Format::Long => terminal::render(&self.text(Detail::EveryCase), &verdict, medium.width),
            Format::Markdown => markdown::render(&title, &verdict, &self.text(Detail::Summary)),
            Format::Html => html::render(&title, &verdict, &self.page()),
            Format::Csv => self.csv().render(),
            Format::Junit => junit::render(&title, self.suites()),
            Format::Prometheus => {
                let mut metrics = metrics::Metrics::default();
                self.metrics(&mut metrics);
                metrics.render()
            }
            Format::Json => serde_json::to_string_pretty(self).expect("keys are text") + "\n",
        }
    }
}
