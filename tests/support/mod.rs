//! The compilers, linkers and emulators that the tests drive.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const SIEVE_LLC: &str = env!("CARGO_BIN_EXE_sieve-llc");
const PICOLIBC_HEADERS: &str = "/usr/lib/picolibc/arm-none-eabi/include";
/// The longest that a program may run, in seconds.
const TIME_LIMIT: &str = "120";

pub type Outcome<T> = Result<T, String>;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Runs a command that must succeed, and returns what it prints.
pub fn finish(command: &mut Command) -> Outcome<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output =
        command.stdin(Stdio::null()).output().map_err(|error| format!("{name}: {error}; `tools/test` installs it"))?;
    let (printed, messages) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    if output.status.success() {
        Ok(printed.into())
    } else {
        Err(format!("{command:?}: {}\n{printed}{messages}", output.status))
    }
}

/// Something that programs are built for and run on.
pub struct Machine {
    pub name: &'static str,
    pub triple: &'static str,
    clang_flags: &'static [&'static str],
    /// For modules whose functions name no processor.
    sieve_flag: &'static str,
    pub vector_bytes: &'static [u32],
}

pub const A64: Machine = Machine {
    name: "a64",
    triple: "aarch64-linux-gnu",
    clang_flags: &["-march=armv8-a"],
    sieve_flag: "-mcpu=generic",
    vector_bytes: &[16],
};
pub const SVE: Machine = Machine {
    name: "sve",
    clang_flags: &["-march=armv9-a"],
    sieve_flag: "-mattr=+sve2",
    vector_bytes: &[16, 32, 64, 256],
    ..A64
};
pub const MVE: Machine = Machine {
    name: "mve",
    triple: "thumbv8.1m.main-none-eabihf",
    clang_flags: &["-mcpu=cortex-m55", "-mfloat-abi=hard", "-isystem", PICOLIBC_HEADERS],
    sieve_flag: "-mcpu=cortex-m55",
    vector_bytes: &[16],
};
pub const MVE_SOFT: Machine = Machine {
    name: "mve-soft",
    triple: "thumbv8.1m.main-none-eabi",
    clang_flags: &["-mcpu=cortex-m55", "-mfloat-abi=softfp", "-isystem", PICOLIBC_HEADERS],
    ..MVE
};
pub static MACHINES: [Machine; 4] = [A64, SVE, MVE, MVE_SOFT];

impl Machine {
    fn is_bare_metal(&self) -> bool {
        self.triple.starts_with("thumb")
    }

    /// Whether its target is among the cargo features.
    pub fn is_built(&self) -> bool {
        [cfg!(feature = "aarch64"), cfg!(feature = "arm")][usize::from(self.is_bare_metal())]
    }

    pub fn sieve_flags(&self) -> [String; 2] {
        [format!("-mtriple={}", self.triple), self.sieve_flag.into()]
    }

    pub fn clang_flags(&self) -> Vec<String> {
        [format!("--target={}", self.triple)]
            .into_iter()
            .chain(self.clang_flags.iter().map(|&flag| flag.into()))
            .collect()
    }

    pub fn clang_command(&self) -> Command {
        let mut clang = Command::new("clang-22");
        clang.args(self.clang_flags());
        clang
    }

    /// Compiles to `ll`, `bc` or `o`, at `-O2` unless the flags say otherwise. The result is kept between runs.
    pub fn clang(&self, source: &Path, suffix: &str, flags: &[String]) -> Outcome<PathBuf> {
        let mut hasher = DefaultHasher::new();
        (self.name, source, flags, fs::read(source).map_err(|error| format!("{}: {error}", source.display()))?)
            .hash(&mut hasher);
        for folder in source.ancestors().skip(1).take_while(|folder| folder.starts_with(repository().join("tests"))) {
            let mut headers: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
            headers.retain(|path| path.extension().is_some_and(|suffix| suffix == "h"));
            headers.sort();
            headers.iter().for_each(|header| fs::read(header).unwrap().hash(&mut hasher));
        }
        let (cache, stem) = (Path::new(env!("CARGO_TARGET_TMPDIR")), source.file_stem().unwrap().display());
        let output = cache.join(format!("{stem}-{:016x}.{suffix}", hasher.finish()));
        if !output.exists() {
            let mode: &[&str] = match suffix {
                "ll" => &["-S", "-emit-llvm"],
                "bc" => &["-c", "-emit-llvm"],
                _ => &["-c"],
            };
            // clang renames its output into place, so tests that race here are safe.
            finish(self.clang_command().arg("-O2").args(flags).args(mode).arg(source).arg("-o").arg(&output))?;
        }
        Ok(output)
    }

    /// The linker and the flags that make a program for this machine.
    pub fn linker(&self) -> (&'static str, Vec<String>) {
        if !self.is_bare_metal() {
            return ("clang-22", vec![format!("--target={}", self.triple), "-static".into(), "-fuse-ld=lld".into()]);
        }
        // The build of picolibc for MVE leaves the floating-point unit off at reset, so this picks that for Armv8-M.
        let flags = format!(
            "-march=armv8-m.main+fp.dp -mthumb {} --specs=picolibc.specs --oslib=semihost --crt0=semihost \
             -Wl,--defsym=__flash=0x1000000,--defsym=__flash_size=0x200000,--defsym=__ram=0x60000000 \
             -Wl,--defsym=__ram_size=0x8000000,--defsym=__stack_size=0x400000,--no-enum-size-warning,-z,noexecstack",
            self.clang_flags[1]
        );
        ("arm-none-eabi-gcc", flags.split_whitespace().map(String::from).collect())
    }

    pub fn link(&self, objects: &[PathBuf], flags: &[String], program: &Path) -> Outcome<()> {
        let (linker, own_flags) = self.linker();
        finish(Command::new(linker).args(own_flags).args(objects).args(flags).args(["-lm", "-o"]).arg(program))
            .map(drop)
    }

    /// Runs a program that must exit with status 0, and returns what it prints.
    pub fn run(&self, program: &Path, vector_bytes: u32) -> Outcome<String> {
        let mut qemu = Command::new("timeout");
        qemu.arg(TIME_LIMIT);
        if !self.is_bare_metal() {
            let cpu = format!("max,pauth-impdef=on,sve-default-vector-length={vector_bytes}");
            return finish(qemu.args(["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", &cpu]).arg(program));
        }
        // The board boots from address 0, whose memory is small, so only the reset words are placed there.
        let reset = program.with_extension("reset");
        finish(
            Command::new("arm-none-eabi-objcopy")
                .args(["-O", "binary", "--only-section=.init"])
                .arg(program)
                .arg(&reset),
        )?;
        qemu.args("qemu-system-arm -M mps3-an547 -display none -monitor none -serial none".split(' '));
        qemu.args(["-chardev", "stdio,id=console", "-semihosting-config", "enable=on,chardev=console", "-device"]);
        finish(qemu.arg(format!("loader,file={},addr=0,force-raw=on", reset.display())).arg("-kernel").arg(program))
    }
}
