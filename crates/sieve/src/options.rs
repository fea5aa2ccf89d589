//! What a caller can choose.

use sieve_machine::{FloatAbi, FramePointer, MonitorOptions, RelocationModel};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileType {
    #[default]
    Object,
    Assembly,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OptLevel {
    /// Compiles as fast as it can, and keeps every variable where a debugger can find it.
    None,
    #[default]
    Full,
}

/// The defaults give an optimised, static object for the module's own target, on the calling thread.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Overrides the module's triple. If neither has one, the target is `aarch64-linux-gnu`.
    pub triple: Option<String>,
    /// Replaces the first part of the triple.
    pub architecture: Option<String>,
    /// For functions without a `target-cpu` attribute.
    pub cpu: Option<String>,
    /// Such as `+sve2,-lse`, applied after each function's `target-features`.
    pub features: String,
    pub float_abi: Option<FloatAbi>,
    /// The least and the greatest length of a scalable vector in bits, for functions without `vscale_range`.
    pub vector_bits: (Option<u32>, Option<u32>),
    pub opt_level: OptLevel,
    pub file_type: FileType,
    pub relocation_model: RelocationModel,
    /// For functions without a `frame-pointer` attribute.
    pub frame_pointer: FramePointer,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Checks the machine code and the register allocation of each function.
    pub verify: bool,
    /// The most threads to use. Zero and one both mean only the caller's.
    pub threads: usize,
    /// What to put in the [`Report`](crate::Report).
    pub monitor: MonitorOptions,
}
