//! What the compiler says about its own work, if [`Options::monitor`](crate::Options::monitor) asks.

use std::collections::BTreeMap;
use std::time::Duration;

use sieve_ir::{Body, Global, Module};
use sieve_machine::{Monitor, RemarkKind};

use crate::SourceLocation;

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The time in each pass, over all threads, in the order in which they first ran.
    pub timings: Vec<(&'static str, Duration)>,
    /// How often each rule fired, among other things.
    pub counts: BTreeMap<&'static str, u64>,
    pub dumps: Vec<Dump>,
    pub remarks: Vec<Remark>,
}

/// A function as it was after a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dump {
    pub function: String,
    pub pass: &'static str,
    pub text: String,
}

/// Why something was or was not done.
#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    pub pass: &'static str,
    pub function: String,
    pub location: Option<SourceLocation>,
    pub message: String,
}

impl Report {
    pub(crate) fn of_function(module: &Module, function: Global, body: &Body, monitor: Monitor) -> Report {
        let name = || module[function].display_name().into_owned();
        let remarks = monitor.remarks.into_iter().map(|sieve_machine::Remark { kind, pass, loc, message }| Remark {
            kind,
            pass,
            function: name(),
            location: SourceLocation::of(module, body, loc),
            message,
        });
        let dumps = monitor.dumps.into_iter().map(|(pass, text)| Dump { function: name(), pass, text });
        let drawings = monitor.drawing.map(|text| Dump { function: name(), pass: "dot-dag", text });
        Report {
            timings: monitor.timings,
            counts: monitor.counts,
            dumps: dumps.chain(drawings).collect(),
            remarks: remarks.collect(),
        }
    }

    pub(crate) fn charge(&mut self, pass: &'static str, time: Duration) {
        match self.timings.iter_mut().find(|(name, _)| *name == pass) {
            Some((_, total)) => *total += time,
            None => self.timings.push((pass, time)),
        }
    }

    pub(crate) fn append(&mut self, other: Report) {
        other.timings.into_iter().for_each(|(pass, time)| self.charge(pass, time));
        other.counts.into_iter().for_each(|(name, count)| *self.counts.entry(name).or_default() += count);
        self.dumps.extend(other.dumps);
        self.remarks.extend(other.remarks);
    }
}
