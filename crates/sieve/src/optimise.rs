//! The mid-level passes alone: IR in, text out.

use sieve_ir::{AttrFlags, Body, Global, Verifier};
use sieve_passes::Pass;

use crate::targets::Choice;
use crate::{Error, ErrorKind, Options, Output, Report};

pub(crate) fn run(
    input: impl AsRef<[u8]> + Send + Sync + 'static,
    passes: &[Pass],
    options: &Options,
) -> Result<Output, Error> {
    // As in `opt`, a triple implies its data layout, and a module without one keeps its own.
    let layout_for = |triple: &str| {
        let has_target = !triple.is_empty() || options.triple.is_some();
        has_target.then(|| Choice::new(triple, options).ok().map(|choice| choice.data_layout()))?
    };
    let mut module =
        sieve_llvm::read(input, &sieve_llvm::ReadOptions { keep_names: true, layout_for: Some(&layout_for) })?;
    module.triple = options.triple.clone().unwrap_or(module.triple);
    sieve_ir::verify_module(&module)?;
    let (mut verifier, mut report) = (Verifier::default(), Report::default());
    for function in module.definitions().collect::<Vec<Global>>() {
        let (mut body, is_wanted) = (Body::default(), !module[module[function].attrs].has(AttrFlags::OPT_NONE));
        let in_function = |error: Error| error.in_function(&module, function);
        module
            .read_body(function, &mut body)
            .and_then(|()| verifier.verify_body(&module, function, &body))
            .map_err(|error| in_function(error.into()))?;
        if is_wanted && !passes.is_empty() {
            passes.iter().for_each(|pass| {
                pass.run(&module, function, &mut body, &mut |rewrite| *report.counts.entry(rewrite).or_default() += 1)
            });
            verifier
                .verify_body(&module, function, &body)
                .map_err(|fault| in_function(Error::new(ErrorKind::Internal, fault.to_string())))?;
        }
        module.set_body(function, body);
    }
    let bytes = sieve_llvm::print(&module)?;
    module.metadata.error().map_or(Ok(Output { bytes, report }), |error| Err(error.into()))
}
