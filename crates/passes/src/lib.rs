//! The mid-level passes, and the analyses that they share.
//!
//! One affine form ([`affine`]) says when two addresses are the same or apart, one relation ([`masks`]) when a mask lies
//! within another, and one alias analysis ([`alias`]) what may touch a place. Every search has a fixed budget.

mod access;
mod affine;
mod alias;
mod dce;
mod dse;
mod editor;
mod gvn;
mod instcombine;
mod loads;
mod masks;
mod mem2reg;
mod simplify;
mod simplifycfg;

use sieve_ir::{Body, Callee, Intrinsic, Module, Opcode};

use crate::editor::Editor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Mem2Reg,
    InstCombine,
    SimplifyCfg,
    Gvn { forwards_loads: bool },
    Dse,
    Dce,
}

impl Pass {
    const GVN: Pass = Pass::Gvn { forwards_loads: true };

    /// Each pass under the name that `opt` has for it.
    pub const NAMED: &[(&str, Pass)] = &[
        ("mem2reg", Pass::Mem2Reg),
        ("instcombine", Pass::InstCombine),
        ("simplifycfg", Pass::SimplifyCfg),
        ("gvn", Pass::GVN),
        ("gvn<memdep>", Pass::GVN),
        ("gvn<no-memdep>", Pass::Gvn { forwards_loads: false }),
        ("dse", Pass::Dse),
        ("dce", Pass::Dce),
    ];

    /// What `-O1` to `-O3` run.
    pub const PIPELINE: &[Pass] =
        &[Pass::Mem2Reg, Pass::InstCombine, Pass::SimplifyCfg, Pass::GVN, Pass::Dse, Pass::InstCombine, Pass::Dce];

    /// The passes from which a body that LLVM has optimised may still gain.
    pub fn worthwhile(body: &Body) -> &'static [Pass] {
        let is_masked = |callee| {
            use Intrinsic::*;
            matches!(callee, Callee::Intrinsic(MaskedLoad | MaskedStore | VpLoad | VpStore))
        };
        if body.all_calls().filter(|call| is_masked(call.callee)).nth(1).is_some() {
            return &[Pass::GVN, Pass::Dse];
        }
        if body.all_insts().any(|inst| body[inst].opcode == Opcode::Gep && is_indexed_by_choice(body, inst)) {
            &[Pass::GVN]
        } else {
            &[]
        }
    }

    /// Runs on a verified body. `count` is told the name of each rewrite that is made.
    pub fn run(
        self,
        module: &Module,
        function: sieve_ir::Global,
        body: &mut Body,
        count: &mut dyn FnMut(&'static str),
    ) {
        let mut editor = Editor::new(module, function, body, count);
        match self {
            Pass::Mem2Reg => mem2reg::run(&mut editor),
            Pass::InstCombine => instcombine::run(&mut editor),
            Pass::SimplifyCfg => simplifycfg::run(&mut editor),
            Pass::Gvn { forwards_loads } => gvn::run(&mut editor, forwards_loads),
            Pass::Dse => dse::run(&mut editor),
            Pass::Dce => dce::run(&mut editor),
        }
        editor.finish();
    }
}

/// Whether an address depends on a phi that a select either keeps or changes, as in a search for the best element.
fn is_indexed_by_choice(body: &Body, address: sieve_ir::Inst) -> bool {
    body.operands(address).iter().any(|&index| {
        let index =
            index.as_inst().filter(|&inst| body[inst].opcode.is_cast()).map_or(index, |cast| body.operand(cast, 0));
        let keeps =
            |&next| body.defined_by(next, Opcode::Select).is_some_and(|select| body.operands(select).contains(&index));
        body.defined_by(index, Opcode::Phi)
            .is_some_and(|phi| body.operands(phi).len() == 2 && body.operands(phi).iter().any(keeps))
    })
}
