//! Statistics, timings, dumps and remarks: everything that the compiler can say about its own work.
//!
//! Each function gets a monitor of its own, and they are merged in the module's order.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sieve_ir::Loc;

use crate::Function;

#[derive(Clone, Debug, Default)]
pub struct MonitorOptions {
    pub time_passes: bool,
    pub stats: bool,
    pub remarks: bool,
    pub print_after_all: bool,
    pub print_after: Vec<String>,
    /// The phase after which the DAG is drawn.
    pub dot_dag: Option<String>,
    /// Rules that must not fire, to find the one behind a fault.
    pub disabled_rules: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    Passed,
    Missed,
    Analysis,
}

#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    pub pass: &'static str,
    pub loc: Loc,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Monitor {
    options: Arc<MonitorOptions>,
    last_mark: Option<Instant>,
    /// In the order in which the passes first ran.
    pub timings: Vec<(&'static str, Duration)>,
    pub counts: BTreeMap<&'static str, u64>,
    pub dumps: Vec<(&'static str, String)>,
    /// The DAG, in Graphviz's language.
    pub drawing: Option<String>,
    pub remarks: Vec<Remark>,
}

impl Monitor {
    /// Starts the clock for the first pass.
    pub fn new(options: Arc<MonitorOptions>) -> Monitor {
        Monitor { last_mark: options.time_passes.then(Instant::now), options, ..Monitor::default() }
    }

    /// Charges the time since the last pass to `pass`, and keeps a dump if the user asked for one.
    pub fn finished(&mut self, pass: &'static str, dump: impl FnOnce() -> String) {
        if let Some(start) = self.last_mark {
            self.charge(pass, start.elapsed());
        }
        if self.options.print_after_all || self.options.print_after.iter().any(|name| name == pass) {
            self.dumps.push((pass, dump()));
        }
        self.last_mark = self.last_mark.map(|_| Instant::now());
    }

    /// [`Monitor::finished`], for a pass on machine IR.
    pub fn finished_on(&mut self, pass: &'static str, function: &Function) {
        self.finished(pass, || function.to_string());
    }

    pub fn draw(&mut self, phase: &str, draw: impl FnOnce() -> String) {
        if self.options.dot_dag.as_deref() == Some(phase) {
            self.drawing = Some(draw());
        }
    }

    /// Whether any pass is to be printed or drawn.
    pub fn shows_code(&self) -> bool {
        self.options.print_after_all || !self.options.print_after.is_empty() || self.options.dot_dag.is_some()
    }

    pub fn charge(&mut self, pass: &'static str, time: Duration) {
        match self.timings.iter_mut().find(|(name, _)| *name == pass) {
            Some((_, total)) => *total += time,
            None => self.timings.push((pass, time)),
        }
    }

    /// Whether statistics or remarks are wanted, for a pass that must work to get them.
    pub fn is_listening(&self) -> bool {
        self.options.stats || self.options.remarks
    }

    #[inline]
    pub fn count(&mut self, what: &'static str) {
        self.add(what, 1);
    }

    #[inline]
    pub fn add(&mut self, what: &'static str, amount: u64) {
        if self.options.stats && amount > 0 {
            *self.counts.entry(what).or_default() += amount;
        }
    }

    #[inline]
    pub fn is_enabled(&self, rule: &str) -> bool {
        !self.options.disabled_rules.iter().any(|name| name == rule)
    }

    pub fn remark(&mut self, kind: RemarkKind, pass: &'static str, loc: Loc, message: impl FnOnce() -> String) {
        if self.options.remarks {
            self.remarks.push(Remark { kind, pass, loc, message: message() });
        }
    }
}
