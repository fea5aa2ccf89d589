//! The phases of compilation, in order.

use std::sync::Arc;
use std::time::Instant;

use sieve_emit::{Compiled, Format, Piece, Unit};
use sieve_ir::{AttrFlags, Attrs, Body, FunctionBody, Global, Module};
use sieve_isa::Features;
use sieve_machine::{Context, Function, Goal, Monitor, MonitorOptions, RelocationModel};
use sieve_passes::Pass;

use crate::targets::{Backend, Choice, Subtargets};
use crate::{Error, ErrorKind, FileType, OptLevel, Options, Output, Report, SourceLocation, error, refusals, schedule};

type Phase = fn(&mut Job) -> Result<(), Error>;

/// What happens to each function. A phase that has several passes reports each to the monitor itself.
const PHASES: &[(&str, Phase)] = &[
    ("read", |job| job.read()),
    ("verify", |job| job.verify()),
    ("passes", |job| job.optimise()),
    ("select", |job| job.select()),
    ("before-allocation", |job| job.on_code(|target, code, context| target.before_allocation(code, context))),
    ("regalloc", |job| job.allocate()),
    ("measure-assembly", |job| job.measure_assembly()),
    ("after-allocation", |job| job.on_code(|target, code, context| target.after_allocation(code, context))),
    ("layout", |job| job.on_code(|target, code, context| sieve_machine::lay_out_blocks(code, target, context))),
    ("after-layout", |job| job.on_code(|target, code, context| target.after_layout(code, context))),
    ("emit", |job| job.emit()),
];

/// About how many bytes of text an instruction takes, to weigh a function that was never text.
const BYTES_PER_INSTRUCTION: usize = 40;

/// What one thread keeps from function to function, for the sake of its buffers.
#[derive(Default)]
struct Workspace {
    body: Body,
    verifier: sieve_ir::Verifier,
    selection: sieve_select::Selection,
    allocator: sieve_regalloc::Allocator,
    code: Option<Function>,
}

/// What all functions of a module share.
struct Compilation<'a> {
    unit: Unit<'a>,
    options: &'a Options,
    shared: &'a sieve_machine::Options,
    monitor_options: Arc<MonitorOptions>,
}

/// One function on its way through the phases.
struct Job<'a> {
    workspace: &'a mut Workspace,
    unit: &'a Unit<'a>,
    target: &'a dyn Backend,
    code: &'a mut Function,
    context: Context<'a>,
    ordinal: u32,
    piece: Option<Piece>,
}

pub(crate) fn compile_module(module: &Module, options: &Options) -> Result<Output, Error> {
    let choice = Choice::new(&module.triple, options)?;
    if module.layout != choice.data_layout() {
        return Err(Error::new(
            ErrorKind::Options,
            format!("the module's data layout is not that of {}", choice.triple),
        ));
    }
    sieve_ir::verify_module(module)?;
    refusals::check_module(module)?;
    let is_pic = options.relocation_model == RelocationModel::Pic;
    let is_executable = !is_pic || module.int_flag("PIE Level").is_some_and(|level| level > 0);
    let Options { relocation_model, frame_pointer, verify, function_sections, data_sections, .. } = *options;
    let shared = sieve_machine::Options { relocation_model, is_executable, frame_pointer, verify };

    let functions: Vec<Global> = module.definitions().filter(|&function| module[function].is_emitted()).collect();
    let mut subtargets = Subtargets::new(&choice, options, &shared);
    let mut subtarget_of = Vec::with_capacity(functions.len());
    for &function in &functions {
        let blame =
            |error: Error| if error.kind() == ErrorKind::Options { error } else { error.in_function(module, function) };
        subtarget_of.push(subtargets.index_for(module, module[function].attrs).map_err(blame)?);
    }
    if functions.is_empty() {
        subtargets.index_for(module, Attrs::NONE)?;
    }
    let subtargets = subtargets.made;

    let text = options.file_type == FileType::Assembly;
    let emit_options =
        sieve_emit::Options { text, function_sections, data_sections, is_position_independent: is_pic, is_executable };
    let features = subtargets.iter().fold(Features::NONE, |all, subtarget| all | Format::features(&**subtarget));
    let unit = Unit::new(module, &*subtargets[0], features, emit_options)?;
    let compilation =
        Compilation { unit, options, shared: &shared, monitor_options: Arc::new(options.monitor.clone()) };
    let sizes: Vec<usize> = functions.iter().map(|&function| size_of_body(module, function)).collect();
    let compiled = schedule::run(&sizes, options.threads, |workspace, index| {
        compilation.function(workspace, &*subtargets[subtarget_of[index]], index as u32, functions[index])
    })?;

    let (start, mut report) = (Instant::now(), Report::default());
    let pieces = compiled.into_iter().map(|(piece, own)| {
        report.append(own);
        piece
    });
    let pieces = pieces.collect();
    let bytes = error::catch(|| Ok(compilation.unit.finish(pieces)?)).map_err(|error| error.in_phase("write"))?;
    if options.monitor.time_passes {
        report.charge("write", start.elapsed());
    }
    module.metadata.error().map_or(Ok(Output { bytes, report }), |error| Err(error.into()))
}

pub(crate) fn size_of_body(module: &Module, function: Global) -> usize {
    match &module.function(function).body {
        FunctionBody::Declaration => 0,
        FunctionBody::Unread { bytes } => *bytes,
        FunctionBody::InMemory(body) => body.inst_bound() * BYTES_PER_INSTRUCTION,
    }
}

impl Compilation<'_> {
    fn function(
        &self,
        workspace: &mut Workspace,
        target: &dyn Backend,
        ordinal: u32,
        function: Global,
    ) -> Result<(Piece, Report), Error> {
        let module = self.unit.module;
        let mut monitor = Monitor::new(self.monitor_options.clone());
        let mut code = workspace.code.take().unwrap_or_else(|| Function::new(target.table()));
        code.clear();
        code.goal = self.goal(module[module[function].attrs].flags);
        let context = Context { module, function, options: self.shared, monitor: &mut monitor };
        let mut job = Job { workspace, unit: &self.unit, target, code: &mut code, context, ordinal, piece: None };
        let outcome = PHASES.iter().try_for_each(|&(name, phase)| {
            error::catch(|| phase(&mut job).and_then(|()| job.finished(name))).map_err(|error| error.in_phase(name))
        });
        let (piece, report) = (job.piece, Report::of_function(module, function, &workspace.body, monitor));
        if let Err(error) = outcome {
            return Err(error.in_function(module, function).with_dumps(report.dumps));
        }
        workspace.code = Some(code);
        Ok((piece.expect("the last phase makes the piece"), report))
    }

    fn goal(&self, attributes: AttrFlags) -> Goal {
        match self.options.opt_level {
            OptLevel::None => Goal::CompileTime,
            _ if attributes.contains(AttrFlags::OPT_NONE) => Goal::CompileTime,
            _ if attributes.contains(AttrFlags::MIN_SIZE) => Goal::MinSize,
            _ if attributes.contains(AttrFlags::OPT_SIZE) => Goal::Size,
            _ => Goal::Speed,
        }
    }
}

impl Job<'_> {
    fn read(&mut self) -> Result<(), Error> {
        Ok(self.context.module.read_body(self.context.function, &mut self.workspace.body)?)
    }

    fn verify(&mut self) -> Result<(), Error> {
        let (module, function, body) = (self.context.module, self.context.function, &self.workspace.body);
        self.workspace.verifier.verify_body(module, function, body)?;
        refusals::check_function(module, function, body)
    }

    fn optimise(&mut self) -> Result<(), Error> {
        let Context { module, function, monitor, options } = &mut self.context;
        let Workspace { body, verifier, .. } = &mut *self.workspace;
        let passes =
            if self.code.goal.optimises() && monitor.is_enabled("passes") { Pass::worthwhile(body) } else { &[] };
        for pass in passes {
            pass.run(module, *function, body, &mut |rewrite| monitor.count(rewrite));
            if options.verify {
                verifier
                    .verify_body(module, *function, body)
                    .map_err(|fault| Error::new(ErrorKind::Internal, fault.to_string()))?;
            }
        }
        Ok(())
    }

    fn select(&mut self) -> Result<(), Error> {
        self.workspace.selection.run(self.target, &self.workspace.body, self.code, &mut self.context);
        Ok(())
    }

    fn allocate(&mut self) -> Result<(), Error> {
        if self.context.options.verify {
            sieve_machine::verify_ssa(self.code, self.target)
                .map_err(|fault| Error::new(ErrorKind::Internal, fault))?;
        }
        self.workspace.allocator.allocate(self.code, self.target, &mut self.context);
        Ok(())
    }

    fn on_code(&mut self, pass: fn(&dyn Backend, &mut Function, &mut Context)) -> Result<(), Error> {
        pass(self.target, self.code, &mut self.context);
        Ok(())
    }

    fn measure_assembly(&mut self) -> Result<(), Error> {
        Ok(self.unit.measure_assembly(self.target, self.context.function, &self.workspace.body, self.code)?)
    }

    fn emit(&mut self) -> Result<(), Error> {
        let (format, classes, global, body) =
            (self.target, self.target.classes(), self.context.function, &self.workspace.body);
        self.piece = Some(self.unit.function(Compiled {
            format,
            classes,
            ordinal: self.ordinal,
            global,
            body,
            code: self.code,
        })?);
        Ok(())
    }

    /// Stops at a refusal, and charges the phase with whatever time its passes have not claimed.
    fn finished(&mut self, phase: &'static str) -> Result<(), Error> {
        if let Some((what, loc)) = self.code.refusal.take() {
            return Err(Error::new(ErrorKind::Unsupported, what).at(SourceLocation::of(
                self.context.module,
                &self.workspace.body,
                loc,
            )));
        }
        let (monitor, code) = (&mut self.context.monitor, &*self.code);
        if monitor.dumps.last().is_none_or(|(last, _)| *last != phase) {
            monitor.finished(phase, || code.to_string());
        }
        Ok(())
    }
}
