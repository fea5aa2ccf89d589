//! Why a compilation failed.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use sieve_ir::{Body, Field, Global, Loc, Module};

use crate::Dump;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options name a target, a processor or a feature that Sieve does not have.
    Options,
    /// The input is not valid IR, or its inline assembly is not valid.
    Invalid,
    /// The input is valid, but needs something that Sieve cannot do.
    Unsupported,
    /// A fault in Sieve.
    Internal,
}

/// A place in the program's source, from its debug information.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl SourceLocation {
    pub(crate) fn of(module: &Module, body: &Body, loc: Loc) -> Option<SourceLocation> {
        let location = body.location(loc).filter(|location| location.line != 0)?;
        let file = String::from_utf8_lossy(module[module[location.scope].node(Field::File)?].string(Field::Filename));
        Some(SourceLocation { file: file.into(), line: location.line, column: location.column.into() })
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// If several functions have faults, this is that of the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Fault>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Fault {
    kind: ErrorKind,
    message: String,
    function: Option<String>,
    phase: Option<&'static str>,
    offset: Option<usize>,
    source: Option<SourceLocation>,
    dumps: Vec<Dump>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Fault {
            kind,
            message: message.into(),
            function: None,
            phase: None,
            offset: None,
            source: None,
            dumps: Vec::new(),
        }))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the function that was being compiled.
    pub fn function(&self) -> Option<&str> {
        self.0.function.as_deref()
    }

    /// The byte of the input that is at fault, or in text that at which the function starts.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    pub fn source_location(&self) -> Option<&SourceLocation> {
        self.0.source.as_ref()
    }

    /// The dumps that were asked for of the function, up to the pass that failed.
    pub fn dumps(&self) -> &[Dump] {
        &self.0.dumps
    }

    pub(crate) fn with_dumps(mut self, dumps: Vec<Dump>) -> Error {
        self.0.dumps = dumps;
        self
    }

    pub(crate) fn in_function(mut self, module: &Module, function: Global) -> Error {
        self.0.function = Some(module[function].display_name().into());
        self.0.offset = self.0.offset.or(module.source_text().map(|_| module[function].offset));
        self
    }

    pub(crate) fn in_phase(mut self, phase: &'static str) -> Error {
        self.0.phase.get_or_insert(phase);
        self
    }

    pub(crate) fn at(mut self, source: Option<SourceLocation>) -> Error {
        self.0.source = source;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Fault { kind, message, function, phase, .. } = &*self.0;
        if let Some(function) = function {
            write!(out, "in function '{}': ", function.escape_debug())?;
        }
        match (kind, phase) {
            (ErrorKind::Internal, Some(phase)) => write!(out, "internal error in {phase}: {message}"),
            (ErrorKind::Internal, None) => write!(out, "internal error: {message}"),
            (ErrorKind::Unsupported, _) => write!(out, "not supported: {message}"),
            (ErrorKind::Options | ErrorKind::Invalid, _) => out.write_str(message),
        }
    }
}

impl std::error::Error for Error {}

impl From<sieve_ir::Error> for Error {
    fn from(fault: sieve_ir::Error) -> Error {
        let mut error = Error::new(ErrorKind::Invalid, fault.message());
        error.0.offset = fault.offset();
        error
    }
}

impl From<sieve_emit::Error> for Error {
    fn from(fault: sieve_emit::Error) -> Error {
        let kind = match fault {
            sieve_emit::Error::Unsupported(_) => ErrorKind::Unsupported,
            sieve_emit::Error::Object(_) | sieve_emit::Error::Assembly { .. } => ErrorKind::Invalid,
            sieve_emit::Error::Internal(_) => ErrorKind::Internal,
        };
        Error::new(kind, fault.to_string())
    }
}

/// Turns a panic into an internal error. Whatever `work` was changing must not be used again.
pub(crate) fn catch<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Err(Error::new(ErrorKind::Internal, message.unwrap_or("panic")))
    })
}
