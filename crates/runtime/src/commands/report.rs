//! What reports have in common.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use samewise_core::manifest::InputKind;
use serde::Serialize;

use crate::summary::Summary;

/// Standard output was closed by whatever read it.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub(super) struct ReaderLeft;

/// Prints `report` on standard output: as one line of JSON, or for people.
pub(super) fn print(json: bool, report: &(impl Serialize + Display)) -> Result<()> {
    let text = if json { serde_json::to_string(report)? } else { report.to_string() };
    match writeln!(std::io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        written => Ok(written?),
    }
}

/// As in "1 row" and "23,798 rows".
pub(super) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

/// A bar on standard error, drawn only if that is a terminal. Without a `total` it counts bytes without end.
pub(super) fn progress_bar(total: Option<u64>, template: &str) -> ProgressBar {
    let template = if total.is_some() { template } else { "{spinner} {bytes} read" };
    let bar = total.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
}

/// A line for each effect, and one for what waits for a person.
pub(super) fn effects(summary: &Summary) -> String {
    let effects = summary.effects.iter().map(|effect| format!("effect      {effect}\n"));
    let in_review = HumanCount(summary.in_review as u64);
    let review = summary
        .oldest_review
        .map(|since| format!("in review   {in_review}, the oldest since {since} (`review` lists them)\n"));
    effects.chain(review).collect()
}

/// What is still open, and what it waits for.
pub(super) fn still_open(summary: &Summary) -> String {
    let Some(input) = summary.held_back_by() else {
        return match (summary.closed, summary.open()) {
            (true, _) => "nothing: closed by --final".into(),
            (false, 0) => "nothing".into(),
            (false, open) => windows(open),
        };
    };
    let source = input.slowest_source.as_ref().map_or(String::new(), |source| format!(" from {source}"));
    let until = input.complete_until.map_or("has not begun".to_owned(), |time| format!("is complete up to {time}"));
    let (open, waiting) = (windows(summary.open()), count(summary.waiting(), "event"));
    let remedy = match input.kind {
        InputKind::Reference => " (a later version, --through or an idle rule moves it on)",
        InputKind::Events | InputKind::Arrivals => "",
    };
    format!("{open} and {waiting}, held by `{}`{source}, which {until}{remedy}", input.name)
}

fn windows(open: usize) -> String {
    if open == 1 { "1 window or timer".into() } else { format!("{} windows or timers", HumanCount(open as u64)) }
}
