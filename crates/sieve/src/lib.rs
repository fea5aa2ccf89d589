//! Sieve compiles LLVM IR to objects or assembly for AArch64 and Armv8.1-M.
//!
//! ```
//! let text = "define i32 @twice(i32 %x) {\n  %y = shl i32 %x, 1\n  ret i32 %y\n}";
//! let output = sieve::compile(text, &sieve::Options::default())?;
//! assert!(output.bytes.starts_with(b"\x7fELF"));
//! # Ok::<(), sieve::Error>(())
//! ```
//!
//! [`compile`] takes text or bitcode. [`compile_module`] takes a module from [`read`] or from the builder in [`ir`].
//! The library keeps no global state, prints nothing and never exits. Its output depends only on the input and the
//! [`Options`], whatever the number of threads.

mod error;
mod optimise;
mod options;
mod pipeline;
mod refusals;
mod report;
mod schedule;
mod targets;

pub use error::{Error, ErrorKind, SourceLocation};
pub use options::{FileType, OptLevel, Options};
pub use report::{Dump, Remark, Report};
pub use sieve_ir as ir;
pub use sieve_machine::{FloatAbi, FramePointer, MonitorOptions, RelocationModel, RemarkKind};
pub use sieve_passes::Pass;
pub use targets::{cpus, features};

/// What a compilation made.
#[derive(Debug, Default)]
pub struct Output {
    /// An ELF object or assembly text, as [`Options::file_type`] says.
    pub bytes: Vec<u8>,
    pub report: Report,
}

/// Compiles LLVM text or bitcode.
pub fn compile(input: impl AsRef<[u8]> + Send + Sync + 'static, options: &Options) -> Result<Output, Error> {
    compile_module(&read(input, options)?, options)
}

/// Opens LLVM text or bitcode, with the data layout of the target. Function bodies are read when they are compiled.
pub fn read(input: impl AsRef<[u8]> + Send + Sync + 'static, options: &Options) -> Result<ir::Module, Error> {
    let layout_for = |triple: &str| targets::Choice::new(triple, options).ok().map(|choice| choice.data_layout());
    error::catch(|| {
        Ok(sieve_llvm::read(input, &sieve_llvm::ReadOptions { keep_names: false, layout_for: Some(&layout_for) })?)
    })
    .map_err(|error| error.in_phase("read"))
}

/// Runs mid-level passes on text or bitcode, and gives LLVM text. Functions marked `optnone` are only verified. The
/// module may be for any target, or none.
pub fn optimise(
    input: impl AsRef<[u8]> + Send + Sync + 'static,
    passes: &[Pass],
    options: &Options,
) -> Result<Output, Error> {
    error::catch(|| optimise::run(input, passes, options)).map_err(|error| error.in_phase("optimise"))
}

/// An empty module with the triple and data layout of the target, for the builder to fill.
pub fn new_module(options: &Options) -> Result<ir::Module, Error> {
    let choice = targets::Choice::new("", options)?;
    let mut module = ir::Module::default();
    (module.layout, module.triple) = (choice.data_layout(), choice.triple);
    Ok(module)
}

/// Compiles a module whose data layout is that of the target.
pub fn compile_module(module: &ir::Module, options: &Options) -> Result<Output, Error> {
    error::catch(|| pipeline::compile_module(module, options))
}

/// How many threads the module has work for, for a caller that must reserve them.
pub fn useful_threads(module: &ir::Module) -> usize {
    schedule::useful_threads(module.definitions().map(|function| pipeline::size_of_body(module, function)))
}
