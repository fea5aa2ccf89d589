//! How a tool tells the user that it has failed.

use std::io::Write;
use std::process::ExitCode;
use std::sync::OnceLock;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::files::Input;

/// How much of a long line is shown on each side of a fault.
const CONTEXT_BYTES: usize = 100;

/// Where the first panic happened.
static PANIC_SITE: OnceLock<String> = OnceLock::new();

/// A message that is ready to print.
#[derive(Debug)]
pub struct Failure(String);

impl Failure {
    pub fn new(message: impl std::fmt::Display) -> Failure {
        Failure(format!("error: {message}\n"))
    }

    pub fn rendered(text: String) -> Failure {
        Failure(text)
    }

    /// A fault at a byte of the input, shown with its line if the input is text.
    pub fn in_input(input: &Input, message: &str, offset: Option<usize>) -> Failure {
        let (name, bytes) = (&input.name, input.as_ref());
        let Some(offset) = offset.map(|offset| offset.min(bytes.len())) else {
            return Failure::new(format!("{name}: {message}"));
        };
        if input.is_bitcode() {
            return Failure::new(format!("{name}: at byte {offset}: {message}"));
        }
        let (before, after) = bytes.split_at(offset);
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        let before = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let after = after.split(|&byte| byte == b'\n' || byte == b'\r').next().unwrap_or_default();
        let column = 1 + String::from_utf8_lossy(before).trim_start_matches('\u{feff}').chars().count();
        let before = String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let after = String::from_utf8_lossy(&after[..after.len().min(CONTEXT_BYTES)]);
        let word = after.find(|letter: char| letter.is_whitespace() || ",()".contains(letter)).unwrap_or(after.len());
        let source = format!("{before}{after} ");
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + word);
        let title = Level::ERROR.with_name(format!("{name}:{line}:{column}: error")).primary_title(message);
        let report = [title.element(Snippet::source(&source).line_start(line).annotation(mark))];
        Failure(Renderer::plain().render(&report) + "\n")
    }

    pub fn of_compilation(input: &Input, error: &sieve::Error) -> Failure {
        let mut failure = match error.source_location() {
            _ if error.kind() == sieve::ErrorKind::Options => Failure::new(error),
            Some(location) => Failure(format!("{location}: error: {error}\n")),
            None => Failure::in_input(input, &error.to_string(), error.offset()),
        };
        if error.kind() == sieve::ErrorKind::Internal {
            failure.0 += &bug_note();
        }
        failure
    }
}

fn bug_note() -> String {
    let site = PANIC_SITE.get().map(|site| format!(", at {site}")).unwrap_or_default();
    format!("note: this is a bug in Sieve{site}; please report it with the input and the command line\n")
}

/// Runs a tool. A failure or a panic becomes a message and exit status 1.
pub fn run(tool: fn() -> Result<ExitCode, Failure>) -> ExitCode {
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        PANIC_SITE.get_or_init(|| panic.location().map(ToString::to_string).unwrap_or_default());
        if std::env::var_os("RUST_BACKTRACE").is_some_and(|level| level != "0") {
            usual_hook(panic);
        }
    }));
    let outcome = std::panic::catch_unwind(tool)
        .unwrap_or_else(|_| Err(Failure(format!("error: internal error\n{}", bug_note()))));
    outcome.unwrap_or_else(|Failure(message)| {
        tell(&message);
        ExitCode::FAILURE
    })
}

/// Writes to standard error. If that fails, there is no one left to tell.
pub fn tell(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
