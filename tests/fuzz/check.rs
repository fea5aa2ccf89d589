//! Runs a batch of functions in the interpreter and, compiled, under QEMU.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use sieve_interp::Interpreter;

use crate::generate::Function;
use crate::support::{Machine, SIEVE_LLC, finish, repository};
use crate::{MAX_VSCALE, OUT_BYTES, WORK_BYTES};

const INPUTS: usize = 3;

/// A well-defined function, and the hash that it gives at each vector length.
#[derive(Clone)]
pub struct Case {
    pub function: Function,
    expected: Vec<u32>,
}

pub struct Checker {
    machine: &'static Machine,
    vector_bytes: Vec<u32>,
    inputs: Vec<u8>,
    sieve: String,
}

/// The text of a module of these functions, called `f0`, `f1` and so on.
pub fn module_text<'a>(functions: impl Iterator<Item = &'a Function>) -> String {
    let (mut text, mut helpers) = (String::new(), BTreeSet::new());
    for (index, Function { attributes, lines, .. }) in functions.enumerate() {
        writeln!(
            text,
            "define void @f{index}(ptr %in, ptr %work, ptr %out, ptr %edge) nounwind {attributes} {{\nentry:"
        )
        .unwrap();
        lines.iter().for_each(|line| {
            writeln!(text, "{}{}", if line.text.ends_with(':') { "" } else { "  " }, line.text).unwrap()
        });
        text += "  ret void\n}\n";
        helpers.extend(lines.iter().filter_map(|line| line.text.split_once("@\"second ")?.1.split('"').next()));
    }
    for ty in helpers {
        writeln!(text, "define {ty} @\"second {ty}\"({ty} %a, {ty} %b) nounwind {{\n  ret {ty} %b\n}}").unwrap();
    }
    text
}

/// Words of every width, many of them at the ends of their range or equal to each other.
fn inputs() -> Vec<u8> {
    let (mut rng, mut bytes) = (fastrand::Rng::with_seed(1), Vec::new());
    while bytes.len() < (INPUTS + 1) * WORK_BYTES as usize {
        let width = 1 << rng.usize(..4);
        for _ in 0..8 / width {
            let top = 1u64 << (width * 8 - 1);
            let special = [0, 1, u64::MAX, top, top - 1, rng.u64(..8)];
            bytes.extend(&if rng.u8(..3) == 0 { special[rng.usize(..6)] } else { rng.u64(..) }.to_le_bytes()[..width]);
        }
    }
    bytes
}

impl Checker {
    pub fn new(machine: &'static Machine) -> Checker {
        let vector_bytes = machine.vector_bytes.iter().copied().filter(|&bytes| bytes <= 16 * MAX_VSCALE).collect();
        Checker {
            machine,
            vector_bytes,
            inputs: inputs(),
            sieve: std::env::var("SIEVE_LLC").unwrap_or(SIEVE_LLC.into()),
        }
    }

    /// The error says why the function is not well defined.
    pub fn case(&self, function: Function) -> Result<Case, String> {
        let text = module_text([&function].into_iter());
        let options = sieve::Options { triple: Some(self.machine.triple.into()), ..Default::default() };
        let module = sieve::read(text, &options).map_err(|error| error.to_string())?;
        let (main, size, mut body) = (module.find_global("f0").unwrap(), WORK_BYTES as usize, Default::default());
        module
            .read_body(main, &mut body)
            .and_then(|()| sieve_ir::Verifier::default().verify_body(&module, main, &body))
            .map_err(|error| error.to_string())?;
        let mut expected = Vec::new();
        for bytes in &self.vector_bytes {
            let (mut interpreter, mut hash) = (Interpreter::new(&module, bytes / 16), 0u32);
            for input in self.inputs.windows(2 * size).step_by(size) {
                let objects =
                    [&input[..size], &input[size..], &[0; OUT_BYTES as usize]].map(|bytes| interpreter.allocate(bytes));
                let arguments = [objects[0], objects[1], objects[2], objects[1] + size as u64]
                    .map(|address| interpreter.pointer(address));
                interpreter.call(main, &arguments).map_err(|fault| fault.to_string())?;
                for (object, size) in [(objects[2], OUT_BYTES as usize), (objects[1], size)] {
                    for word in interpreter.read(object, size).map_err(|fault| fault.to_string())?.as_chunks().0 {
                        let &[Some(a), Some(b), Some(c), Some(d)] = word else {
                            return Err("a result is poison".into());
                        };
                        hash = (hash ^ hash >> 15 ^ u32::from_le_bytes([a, b, c, d])).wrapping_mul(0x9e37_79b1);
                    }
                }
            }
            expected.push(hash);
        }
        Ok(Case { function, expected })
    }

    /// The index of each case that fails, with how it does.
    pub fn faults(&self, cases: &[Case], level: &str) -> Vec<(usize, String)> {
        let (mut faults, mut pending) = (Vec::new(), vec![(0..cases.len()).collect::<Vec<_>>()]);
        while let Some(batch) = pending.pop().filter(|batch| !batch.is_empty()) {
            match self.run(&batch.iter().map(|&index| &cases[index]).collect::<Vec<_>>(), level) {
                Ok(wrong) => faults.extend(wrong.into_iter().map(|(position, fault)| (batch[position], fault))),
                Err((culprit, fault)) => {
                    // Without a culprit, each half is tried alone.
                    let position = culprit.unwrap_or(batch.len() / 2);
                    let is_found = culprit.is_some() || batch.len() == 1;
                    faults.extend(is_found.then_some((batch[position], fault)));
                    let halves = [&batch[..position], &batch[position + usize::from(is_found)..]];
                    pending.extend(halves.into_iter().filter(|half| !half.is_empty()).map(Vec::from));
                }
            }
        }
        faults.sort();
        faults.dedup_by_key(|fault| fault.0);
        faults
    }

    /// Gives the cases with wrong results, or the fault that stopped the run and the case to blame if that is known.
    #[allow(clippy::type_complexity)]
    fn run(&self, cases: &[&Case], level: &str) -> Result<Vec<(usize, String)>, (Option<usize>, String)> {
        let (machine, scratch, count) = (self.machine, tempfile::tempdir().unwrap(), cases.len());
        let [source, object, program] = ["m.ll", "m.o", "program"].map(|name| scratch.path().join(name));
        let mut text = module_text(cases.iter().map(|case| &case.function));
        let table: Vec<String> = (0..count).map(|index| format!("ptr @f{index}")).collect();
        let inputs: String = self.inputs.iter().map(|byte| format!("\\{byte:02X}")).collect();
        writeln!(text, "@functions = constant [{count} x ptr] [{}]", table.join(", ")).unwrap();
        writeln!(text, "@inputs = constant [{} x i8] c\"{inputs}\", align 16", self.inputs.len()).unwrap();
        writeln!(text, "@sizes = constant [4 x i32] [i32 {count}, i32 {INPUTS}, i32 {WORK_BYTES}, i32 {OUT_BYTES}]")
            .unwrap();
        std::fs::write(&source, text).unwrap();

        let mut sieve = Command::new("prlimit");
        // A limit on processor time finds a hang however busy the machine is.
        sieve
            .args([
                &format!("--cpu={}", 2 + count / 6),
                &self.sieve,
                level,
                "-j1",
                "-verify-machineinstrs",
                "-filetype=obj",
            ])
            .args(machine.sieve_flags());
        finish(sieve.arg(&source).env("RUST_BACKTRACE", "0")).map_err(|messages| {
            let (function, fault) = messages
                .split_once("in function '")
                .and_then(|(_, rest)| rest.split_once("': "))
                .unwrap_or(("", "sieve-llc stopped"));
            let site =
                messages.split_once("Sieve, at ").and_then(|(_, rest)| rest.split(';').next()).unwrap_or_default();
            (
                function.strip_prefix('f').and_then(|index| index.parse().ok()),
                format!("{site} {}", fault.lines().next().unwrap_or_default()).trim().into(),
            )
        })?;
        let driver = machine.clang(&repository().join("tests/fuzz/driver.c"), "o", &["-fno-vectorize".into()]).unwrap();
        let undefined = |messages: String| {
            messages
                .lines()
                .skip(1)
                .find(|line| line.contains("undefined"))
                .unwrap_or(&messages)
                .rsplit("undefined")
                .next()
                .unwrap_or_default()
                .to_owned()
        };
        machine
            .link(&[driver, object], &[], &program)
            .map_err(|messages| (None, format!("cannot link: {}", undefined(messages))))?;

        let mut wrong = Vec::new();
        for (length, &bytes) in self.vector_bytes.iter().enumerate() {
            let printed = machine.run(&program, bytes).unwrap_or_else(|messages| messages);
            let hashes: Vec<u32> =
                printed.lines().filter_map(|line| line.strip_prefix("hash ")?.trim().parse().ok()).collect();
            if hashes.len() < count {
                return Err((Some(hashes.len()), "the program crashed or hung".into()));
            }
            wrong.extend(
                (0..count)
                    .filter(|&index| hashes[index] != cases[index].expected[length])
                    .map(|index| (index, format!("wrong result with {bytes}-byte vectors"))),
            );
        }
        Ok(wrong)
    }
}
