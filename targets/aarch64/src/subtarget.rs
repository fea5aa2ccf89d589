//! One choice of features.

use sieve_dag::Dag;
use sieve_isa::{Features, RegSet, Table};
use sieve_machine::{Architecture, FloatAbi, Request};

use crate::abi::VarArgs;
use crate::registers::x;
use crate::{TABLE, feature};

/// Features that change the ABI or harden the code, and that Sieve does not implement. Any other unknown feature only
/// tunes the code or adds instructions, and is safe to ignore.
const REFUSED_FEATURES: [&str; 6] =
    ["call-saved-x", "harden-sls-", "tagged-globals", "tpidr-el", "tpidrro-el", "reserve-"];

const DATA_LAYOUT: &str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32";

#[derive(Clone, Debug)]
pub struct Subtarget {
    pub features: Features,
    /// The least and the greatest length of a scalable vector.
    pub vector_bits: (u32, u32),
    /// Registers that the user has set aside.
    pub reserved: RegSet,
}

impl sieve_machine::Subtarget for Subtarget {
    const TABLE: &'static Table = &TABLE;

    fn architecture(name: &str) -> Option<Architecture> {
        let features = feature::NEON | feature::FP_ARMV8;
        matches!(name, "aarch64" | "arm64").then_some(Architecture {
            data_layout: DATA_LAYOUT,
            cpu: "generic",
            features,
        })
    }

    fn ignores_feature(name: &str) -> bool {
        !REFUSED_FEATURES.iter().any(|refused| name.starts_with(refused))
    }

    fn new(request: &Request) -> Result<Subtarget, String> {
        if request.triple.ends_with("ilp32") {
            return Err("the ILP32 ABI".into());
        }
        if request.float_abi == Some(FloatAbi::Soft) && request.features.has(feature::FP_ARMV8) {
            return Err("the soft-float ABI with the feature 'fp-armv8'".into());
        }
        let numbers =
            TABLE.feature_names(request.features).filter_map(|name| name.strip_prefix("reserve-x")?.parse().ok());
        let reserved = numbers.fold(RegSet::EMPTY, |set, number| set | RegSet::of(x(number)));
        let [least, greatest] =
            [request.vscale.0, request.vscale.1.unwrap_or(16)].map(|vscale| 128 * vscale.clamp(1, 16));
        Ok(Subtarget { features: request.features, vector_bits: (least, greatest), reserved })
    }
}

impl Subtarget {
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
