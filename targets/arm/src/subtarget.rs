//! Triples, and one choice of features.

use sieve_emit::Conventions;
use sieve_isa::{Features, Opcode, Table};
use sieve_machine::{Architecture, FloatAbi, Request, Subtarget};

use crate::{TABLE, feature, format};

pub struct Arm {
    pub(crate) features: Features,
    pub(crate) cpu: String,
    pub(crate) big_endian: bool,
    /// The C convention passes floating-point values in their own registers.
    pub(crate) hard_float: bool,
    pub(crate) conventions: Conventions,
}

/// Features that only tune, or that add instructions which Sieve does not choose.
const IGNORED: &[&str] = &[
    "thumb-mode",
    "thumb2",
    "mclass",
    "noarm",
    "db",
    "v7clrex",
    "v4t",
    "v5t",
    "v5te",
    "v6",
    "v6k",
    "v6m",
    "v6t2",
    "v8m",
    "soft-float-abi",
    "cde",
    "cdecp0",
    "cdecp1",
    "cdecp2",
    "cdecp3",
    "cdecp4",
    "cdecp5",
    "cdecp6",
    "cdecp7",
    "loop-align",
    "branch-align-64",
    "use-misched",
    "use-mipipeliner",
    "no-branch-predictor",
    "slowfpvmlx",
    "slowfpvfmx",
    "slow-fp-brcc",
    "mve1beat",
    "mve2beat",
    "mve4beat",
    "m3",
    "m7",
    "m55",
    "m85",
    "32bit",
    "no-neg-immediates",
    "fix-cmse-cve-2021-35465",
];

impl Arm {
    pub(crate) fn has(&self, features: Features) -> bool {
        self.features.has(features)
    }

    pub(crate) fn has_row(&self, opcode: Opcode) -> bool {
        self.has(TABLE.features(opcode))
    }
}

/// The version in a name such as `thumbebv7em`, and whether the name is big-endian.
fn split_architecture(name: &str) -> Option<(&str, bool)> {
    let rest = name.strip_prefix("thumb").or(name.strip_prefix("arm"))?;
    let big = rest.strip_prefix("eb").or(rest.strip_suffix("eb"));
    Some((big.unwrap_or(rest), big.is_some()))
}

impl Subtarget for Arm {
    const TABLE: &'static Table = &TABLE;

    fn architecture(name: &str) -> Option<Architecture> {
        let (version, big_endian) = split_architecture(name)?;
        let profile = match version {
            "v7m" => "armv7-m",
            "v7em" => "armv7e-m",
            "v8m.main" => "armv8-m.main",
            "v8.1m.main" => "armv8.1-m.main",
            _ => return None,
        };
        let data_layout = match big_endian {
            false => "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
            true => "E-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
        };
        Some(Architecture {
            data_layout,
            cpu: "generic",
            features: TABLE.switch_feature(Features::NONE, profile, true)?,
        })
    }

    fn ignores_feature(name: &str) -> bool {
        IGNORED.contains(&name)
    }

    fn new(request: &Request) -> Result<Arm, String> {
        let big_endian = split_architecture(request.architecture).is_some_and(|(_, big_endian)| big_endian);
        let features = match request.features.has(feature::SOFT_FLOAT) {
            true => TABLE.switch_feature(request.features, "fpregs", false).unwrap_or(request.features),
            false => request.features,
        };
        let hard_float = request.float_abi.map_or(request.triple.contains("eabihf"), |abi| abi == FloatAbi::Hard);
        Ok(Arm {
            features,
            cpu: request.cpu.into(),
            big_endian,
            hard_float,
            conventions: format::conventions(big_endian),
        })
    }
}
