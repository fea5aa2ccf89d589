//! How a target is chosen and configured.

use sieve_isa::{Features, Table};

use crate::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatAbi {
    /// Floating-point arguments go in integer registers.
    Soft,
    Hard,
}

/// What a function's attributes and the user's options ask for.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// Such as `thumbv8.1m.main-none-eabihf`.
    pub triple: &'a str,
    /// The first part of the triple.
    pub architecture: &'a str,
    /// A name from the table.
    pub cpu: &'a str,
    /// Those of the architecture and the processor, changed by the function's attributes and then by the user.
    pub features: Features,
    /// None leaves it to the triple.
    pub float_abi: Option<FloatAbi>,
    /// The least `vscale`, and the greatest if one is known.
    pub vscale: (u32, Option<u32>),
    pub options: &'a Options,
}

/// What the first part of a triple implies.
#[derive(Clone, Copy, Debug)]
pub struct Architecture {
    pub data_layout: &'static str,
    /// The processor if none is named.
    pub cpu: &'static str,
    pub features: Features,
}

/// A target's way into the compiler. One value is made for each distinct [`Request`] in a module.
pub trait Subtarget: Sized {
    const TABLE: &'static Table;

    /// None if `name` is not this target's.
    fn architecture(name: &str) -> Option<Architecture>;

    /// Whether a feature that the table does not know may be turned on to no effect. Any other is refused.
    fn ignores_feature(name: &str) -> bool;

    /// The error names what is not supported.
    fn new(request: &Request) -> Result<Self, String>;
}
