//! Intrinsics as ids. A reader turns each name into one, so nothing later compares strings.

mod signature;
mod table;

pub use table::Intrinsic;

use crate::{Names, Opcode};

/// What an intrinsic does besides giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    /// Nothing, and it may run where the program would not have run it.
    Pure,
    /// Nothing, but it is undefined for some arguments, or depends on the frame.
    Partial,
    /// Reads through its pointer arguments.
    Reads,
    /// Writes through its pointer arguments.
    Writes,
    /// Reads and writes through its pointer arguments.
    Updates,
    /// Touches only state that no pointer reaches, such as the floating-point flags.
    State,
    Any,
}

/// An instruction or an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Inst(Opcode),
    Intrinsic(Intrinsic),
}

impl Intrinsic {
    /// The intrinsic with this name, which starts with `llvm.` and may end in type suffixes.
    pub fn from_name(name: &str, names: &Names) -> Self {
        let mut stem = name;
        loop {
            if let Some(intrinsic) = stem.strip_prefix("llvm.").and_then(Self::from_stem) {
                return intrinsic;
            }
            match stem.rsplit_once('.') {
                Some((shorter, suffix)) if is_type_suffix(suffix) => stem = shorter,
                _ => return Self::Target(names.intern(stem)),
            }
        }
    }

    /// The name without type suffixes, for messages.
    pub fn name(self, names: &Names) -> String {
        if let Self::Target(name) = self { names.text(name).into_owned() } else { format!("llvm.{}", self.stem()) }
    }

    /// For a constrained intrinsic, the ordinary operation on its leading arguments.
    pub fn unconstrained(self) -> Option<Operation> {
        match self.stem().strip_prefix("experimental.constrained.")? {
            "fcmps" => Some(Operation::Inst(Opcode::FCmp)),
            "trunc" => Some(Operation::Intrinsic(Self::Trunc)),
            name => Operation::from_name(name),
        }
    }

    /// For a lane-wise `vp.*` intrinsic or a reduction, the operation without the mask and length.
    pub fn unpredicated(self) -> Option<Operation> {
        match self.stem().strip_prefix("vp.")? {
            "load" | "store" | "select" => None,
            "roundtozero" => Some(Operation::Intrinsic(Self::Trunc)),
            name if name.starts_with("reduce.") => Operation::from_name(&format!("vector.{name}")),
            name => Operation::from_name(name),
        }
    }
}

impl Operation {
    fn from_name(name: &str) -> Option<Self> {
        Opcode::from_name(name.as_bytes()).map(Self::Inst).or_else(|| Intrinsic::from_stem(name).map(Self::Intrinsic))
    }
}

/// Whether a part of an intrinsic's name is a mangled type, such as `nxv4i32`, `p0` or the typed pointer `p0v4i16`.
fn is_type_suffix(suffix: &str) -> bool {
    let mut rest = suffix;
    while let Some(digits) = ["nxv", "v", "p", "a"].iter().find_map(|prefix| rest.strip_prefix(prefix)) {
        let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        if after.len() == digits.len() {
            return false;
        }
        if after.is_empty() {
            return rest.starts_with('p');
        }
        rest = after;
    }
    let is_int = rest.strip_prefix('i').is_some_and(|width| width.parse::<u32>().is_ok());
    is_int
        || matches!(rest, "f16" | "bf16" | "f32" | "f64" | "f128")
        || rest.starts_with("sl_")
        || rest.starts_with("s_")
}
