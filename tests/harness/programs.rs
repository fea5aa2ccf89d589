//! Compiles a module in several ways, links it with its drivers, and runs it under QEMU.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;

use crate::directives::words;
use crate::support::{MACHINES, Machine, Outcome, SIEVE_LLC, finish, repository};

/// Each way in which a module is compiled: the flags of `sieve-llc`, and whether it runs at every vector length.
const BUILDS: [(&str, &str, bool); 3] = [("-O2", "obj", true), ("-O2", "asm", false), ("-O0", "obj", false)];

/// The test's own text, then that of the file `DEFAULTS` in its folder.
struct Program {
    path: PathBuf,
    text: String,
    defaults: String,
}

pub fn trials(name: &str, path: &Path) -> Vec<Trial> {
    let is_source =
        path.extension().is_some_and(|suffix| ["c", "cpp", "ll"].map(Into::into).contains(&suffix.to_owned()));
    if !is_source || name.ends_with(".driver") {
        return Vec::new();
    }
    let targets = Program::read(path).words("TARGETS");
    assert!(!targets.is_empty(), "{name} has no TARGETS line, and its folder has no default");
    let machines = targets.iter().map(|target| {
        MACHINES
            .iter()
            .find(|machine| machine.name == target)
            .unwrap_or_else(|| panic!("{name}: unknown target {target}"))
    });
    let trial = |machine: &'static Machine| {
        let program = Program::read(path);
        Trial::test(format!("{name}:{}", machine.name), move || Ok(program.check(machine)?))
    };
    machines.filter(|machine| machine.is_built()).map(trial).collect()
}

impl Program {
    fn read(path: &Path) -> Program {
        let defaults = fs::read_to_string(path.with_file_name("DEFAULTS")).unwrap_or_default();
        Program { path: path.into(), text: fs::read_to_string(path).unwrap(), defaults }
    }

    fn words(&self, directive: &str) -> Vec<String> {
        Some(words(&self.text, directive))
            .filter(|own| !own.is_empty())
            .unwrap_or_else(|| words(&self.defaults, directive))
    }

    /// The general flags, then those for this machine.
    fn flags(&self, directive: &str, machine: &Machine) -> Vec<String> {
        [
            self.words(directive),
            self.words(&format!("{directive}-{}", machine.name.to_uppercase().replace("A64", "NEON"))),
        ]
        .concat()
    }

    fn check(&self, machine: &Machine) -> Outcome<()> {
        let folder = self.path.parent().unwrap();
        let mut cflags = vec![format!("-I{}", repository().join("tests/run").display()), "-ffp-contract=off".into()];
        cflags.extend(self.flags("CFLAGS", machine));
        let with = |more: &[String]| [&cflags, more].concat();
        let module = match self.path.extension().is_some_and(|suffix| suffix == "ll") {
            true => self.path.clone(),
            false => machine.clang(&self.path, "ll", &cflags)?,
        };
        let own_driver = Some(self.path.with_extension("driver.c")).filter(|driver| driver.exists());
        let scalar = ["-fno-vectorize", "-fno-slp-vectorize", "-fno-strict-aliasing"].map(String::from);
        let mut support = Vec::new();
        for driver in own_driver.into_iter().chain(self.words("DRIVERS").iter().map(|name| folder.join(name))) {
            // Drivers are C, whatever the test's own language.
            let flags: Vec<String> = with(&scalar).into_iter().filter(|flag| !flag.starts_with("-std=")).collect();
            support.push(machine.clang(&driver, "o", &flags)?);
        }
        if let other_side @ [_, ..] = &self.words("OTHER-SIDE")[..] {
            support.push(machine.clang(&self.path, "o", &with(other_side))?);
        }
        let mut link_flags = self.words("LINK");
        link_flags.extend(self.path.extension().filter(|suffix| *suffix == "cpp").map(|_| "-lstdc++".into()));

        let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
        let link = |object: PathBuf| {
            let program = object.with_extension("elf");
            machine.link(&[&support[..], &[object]].concat(), &link_flags, &program).map(|()| program)
        };
        let reference = scratch.path().join("reference.o");
        let reference = match self.words("COMPARE").is_empty() {
            true => None,
            false => {
                fs::copy(machine.clang(&self.path, "o", &with(&scalar))?, &reference)
                    .map_err(|error| error.to_string())?;
                Some(link(reference)?)
            }
        };
        let mut expected = Vec::new();
        for &bytes in machine.vector_bytes {
            expected.push(reference.as_ref().map(|program| machine.run(program, bytes)).transpose()?);
        }

        for (level, filetype, at_every_length) in BUILDS {
            let attempt = || {
                let (output, object) = (
                    scratch.path().join(if filetype == "asm" { "module.s" } else { "module.o" }),
                    scratch.path().join("module.o"),
                );
                let mut sieve = Command::new(SIEVE_LLC);
                sieve.args(machine.sieve_flags()).args([level, "-verify-machineinstrs", "-filetype", filetype]);
                finish(sieve.args(self.flags("FLAGS", machine)).arg(&module).arg("-o").arg(&output))?;
                if output != object {
                    finish(machine.clang_command().args(["-w", "-c"]).arg(&output).arg("-o").arg(&object))?;
                }
                let program = link(object)?;
                for (&bytes, expected) in
                    machine.vector_bytes.iter().zip(&expected).take(if at_every_length { usize::MAX } else { 1 })
                {
                    let printed =
                        machine.run(&program, bytes).map_err(|error| format!("{bytes}-byte vectors: {error}"))?;
                    if let Some(expected) = expected.as_ref().filter(|expected| **expected != printed) {
                        return Err(format!(
                            "{bytes}-byte vectors:\n{}",
                            similar::TextDiff::from_lines(expected, &printed).unified_diff()
                        ));
                    }
                }
                Ok(())
            };
            if let Err(error) = attempt() {
                let kept = scratch.keep();
                return Err(format!(
                    "{} {level} -filetype={filetype} (files in {}): {error}",
                    module.display(),
                    kept.display()
                ));
            }
        }
        Ok(())
    }
}
