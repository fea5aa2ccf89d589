//! Shows the user a compilation's report.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

use sieve::{Dump, RemarkKind, Report};

use super::CommandLine;
use crate::failure::{Failure, tell};
use crate::files::write_output;

/// Leaves room for the rest of a file's name within what file systems allow.
const MAX_NAME_BYTES: usize = 200;

pub fn show_dumps(dumps: &[Dump], command: &CommandLine) -> Result<(), Failure> {
    let mut text = String::new();
    let is_chosen =
        |dump: &&Dump| command.filter_print_funcs.is_empty() || command.filter_print_funcs.contains(&dump.function);
    for (index, dump) in dumps.iter().filter(is_chosen).enumerate() {
        if dump.pass == "dot-dag" {
            let name = graph_file(&dump.function, index);
            write_output(Path::new(&name), dump.text.as_bytes())?;
            let _ = writeln!(text, "wrote {name}");
        } else {
            let _ = writeln!(
                text,
                "*** {} after {} ***\n{}",
                dump.function.escape_debug(),
                dump.pass,
                dump.text.trim_end()
            );
        }
    }
    tell(&text);
    Ok(())
}

pub fn show(report: &Report, command: &CommandLine) -> Result<(), Failure> {
    show_dumps(&report.dumps, command)?;
    let mut text = String::new();
    for pass in command.print_after.iter().filter(|pass| report.dumps.iter().all(|dump| dump.pass != *pass)) {
        let _ = writeln!(text, "warning: no pass called '{pass}' ran; -time-passes lists those that do");
    }
    if let Some(pass) = command.dot_dag.as_ref().filter(|_| report.dumps.iter().all(|dump| dump.pass != "dot-dag")) {
        let _ = writeln!(text, "warning: no pass called '{pass}' ran on the DAG; -time-passes lists those that do");
    }
    for remark in &report.remarks {
        let pattern = match remark.kind {
            RemarkKind::Passed => &command.pass_remarks,
            RemarkKind::Missed => &command.pass_remarks_missed,
            RemarkKind::Analysis => &command.pass_remarks_analysis,
        };
        if pattern.as_ref().is_some_and(|pattern| pattern.is_match(remark.pass)) {
            let place = remark.location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
            let _ = writeln!(
                text,
                "{place}remark: in function '{}': {} [{}]",
                remark.function.escape_debug(),
                remark.message,
                remark.pass
            );
        }
    }
    for (name, count) in &report.counts {
        let _ = writeln!(text, "{count:>8} {name}");
    }
    let total: Duration = report.timings.iter().map(|(_, time)| *time).sum();
    for (pass, time) in report.timings.iter().chain(&report.timings.first().map(|_| ("total", total))) {
        let _ = writeln!(
            text,
            "{:>10.3} ms {:>5.1}%  {pass}",
            time.as_secs_f64() * 1e3,
            100.0 * time.div_duration_f64(total)
        );
    }
    tell(&text);
    Ok(())
}

/// A name that stays in the current folder, whatever the function is called. One that had to change gets a number.
fn graph_file(function: &str, index: usize) -> String {
    let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
    let safe: String =
        function.chars().map(|letter| if is_safe(letter) { letter } else { '_' }).take(MAX_NAME_BYTES).collect();
    if safe == function && !safe.is_empty() { format!("dag.{safe}.dot") } else { format!("dag.{safe}.{index}.dot") }
}
