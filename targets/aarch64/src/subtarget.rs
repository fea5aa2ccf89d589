//! One choice of processor and features.

use sieve_dag::Dag;
use sieve_isa::{Features, RegSet};

use crate::abi::VarArgs;
use crate::registers::x;
use crate::{TABLE, feature};

/// Features that change the ABI or harden the code, and that Sieve does not implement. Any other unknown feature only
/// tunes the code or adds instructions, and is safe to ignore.
const REFUSED_FEATURES: [&str; 6] =
    ["call-saved-x", "harden-sls-", "tagged-globals", "tpidr-el", "tpidrro-el", "reserve-lr-for-ra"];

#[derive(Clone, Debug)]
pub struct Subtarget {
    pub features: Features,
    /// The least and the greatest length of a scalable vector.
    pub vector_bits: (u32, u32),
    /// Registers that the user has set aside.
    pub reserved: RegSet,
}

impl Subtarget {
    /// `features` is a list such as `+sve2,-crc`, applied in order to those of `cpu`.
    pub fn new(cpu: &str, features: &str) -> Result<Subtarget, String> {
        let cpu = if cpu.is_empty() { "generic" } else { cpu };
        let base = TABLE.cpu_features(cpu).ok_or_else(|| format!("unknown processor '{cpu}'"))?;
        let mut target = Subtarget { features: base, vector_bits: (128, 2048), reserved: RegSet::EMPTY };
        target.features |= feature::NEON | feature::FP_ARMV8;
        for word in features.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            target.switch(word.trim_start_matches(['+', '-']), !word.starts_with('-'))?;
        }
        Ok(target)
    }

    fn switch(&mut self, name: &str, on: bool) -> Result<(), String> {
        if let Some(Ok(number @ 0..=30)) = name.strip_prefix("reserve-x").map(str::parse) {
            let reg = RegSet::of(x(number));
            self.reserved = if on { self.reserved | reg } else { self.reserved - reg };
            if on && matches!(number, 0 | 8 | 16 | 17 | 19 | 29 | 30) {
                return Err(format!("the feature '{name}' is not supported"));
            }
        } else if on && REFUSED_FEATURES.iter().any(|refused| name.starts_with(refused)) {
            return Err(format!("the feature '{name}' is not supported"));
        }
        self.features = TABLE.switch_feature(self.features, name, on).unwrap_or(self.features);
        Ok(())
    }

    #[inline]
    pub fn has(&self, wanted: Features) -> bool {
        self.features.has(wanted)
    }
}

/// What is remembered about a function between phases.
#[derive(Default)]
pub(crate) struct State {
    pub features: Features,
    /// The bytes of arguments that the caller put on the stack.
    pub incoming_bytes: u32,
    pub var_args: Option<VarArgs>,
    /// Callee-saved registers to save although no instruction writes them.
    pub forced_saves: RegSet,
}

/// For rules, which are not given the subtarget.
pub(crate) fn features_of(dag: &Dag) -> Features {
    dag.function.state::<State>().map_or(Features::NONE, |state| state.features)
}
