//! Atomic read-modify-write operations: single LSE instructions, calls of libgcc's routines, or exclusive loops.
//!
//! A loop is one pseudo-instruction until after layout, because a spill between its load and its store could make the
//! store fail for ever.

use sieve_dag::{Dag, Extend, Flags, Mem, Node, Op, Rmw, Sign, Ty};
use sieve_isa::{Family, Operand, VReg, operands};
use sieve_machine::peephole::Writer;
use sieve_select::Selector;

use crate::passes::Sequences;
use crate::registers::{SCRATCH, ZR};
use crate::scalar::{ATOMIC_PAIR, halves, join_halves};
use crate::select::{extension_code, reg_or_zero};
use crate::{Cc, Subtarget, feature, op};

/// What a loop does between its load and its store. None is compare-and-exchange.
const UPDATES: [Option<Rmw>; 12] = [
    None,
    Some(Rmw::Exchange),
    Some(Rmw::Add),
    Some(Rmw::Sub),
    Some(Rmw::And),
    Some(Rmw::Nand),
    Some(Rmw::Or),
    Some(Rmw::Xor),
    Some(Rmw::Min(Sign::Signed)),
    Some(Rmw::Min(Sign::Unsigned)),
    Some(Rmw::Max(Sign::Signed)),
    Some(Rmw::Max(Sign::Unsigned)),
];

#[derive(Clone, Copy)]
pub struct Loop {
    update: Option<Rmw>,
    bits: u32,
    acquires: bool,
    releases: bool,
}

impl Loop {
    fn new(update: Option<Rmw>, mem: Mem) -> Loop {
        Loop { update, bits: mem.ty.min_bits(), acquires: mem.ordering.acquires(), releases: mem.ordering.releases() }
    }

    fn pack(self) -> i64 {
        let update = UPDATES.iter().position(|&update| update == self.update).expect("every update is listed");
        i64::from_le_bytes([update as u8, self.bits as u8, self.acquires.into(), self.releases.into(), 0, 0, 0, 0])
    }

    fn unpack(operand: Operand) -> Loop {
        let [update, bits, acquires, releases, ..] = operand.as_imm().expect("a packed loop").to_le_bytes();
        Loop {
            update: UPDATES[usize::from(update)],
            bits: bits.into(),
            acquires: acquires != 0,
            releases: releases != 0,
        }
    }

    /// The index of a variant among those for relaxed, acquire, release and both.
    fn order(self) -> usize {
        usize::from(self.acquires) | usize::from(self.releases) << 1
    }
}

fn describe(op: Op) -> Option<Loop> {
    match op {
        Op::AtomicRmw(rmw, mem) => Some(Loop::new(Some(rmw), mem)),
        Op::CompareExchange(mem) => Some(Loop::new(None, mem)),
        _ => None,
    }
}

/// A call of the routine that uses LSE if the processor turns out to have it.
pub fn outline(target: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    let how = describe(dag.op(node)).filter(|_| target.has(feature::OUTLINE_ATOMICS) && !target.has(feature::LSE))?;
    let mut args = dag.arg_list(node);
    let (name, first) = match how.update {
        None => ("cas", args[0]),
        Some(Rmw::Exchange) => ("swp", args[0]),
        Some(Rmw::Add) => ("ldadd", args[0]),
        Some(Rmw::Sub) => ("ldadd", dag.neg(args[0])),
        Some(Rmw::And) => ("ldclr", dag.not(args[0])),
        Some(Rmw::Or) => ("ldset", args[0]),
        Some(Rmw::Xor) => ("ldeor", args[0]),
        Some(Rmw::Nand | Rmw::Min(_) | Rmw::Max(_)) => return None,
    };
    args[0] = first;
    let order = ["relax", "acq", "rel", "acq_rel"][how.order()];
    Some(dag.call_runtime(format!("__aarch64_{name}{}_{order}", how.bits / 8), &args, dag.ty(node)))
}

/// Any atomic access to 128 bits. Even a load has to store, as only that proves that both halves were read at once.
pub fn pair(dag: &mut Dag, node: Node) -> Node {
    let (args, zero) = (dag.arg_list(node), dag.constant(Ty::I128, 0));
    let (how, expected, value) = match dag.op(node) {
        Op::Load(mem) => (Loop::new(Some(Rmw::Or), mem), zero, zero),
        Op::Store(mem) => (Loop::new(Some(Rmw::Exchange), mem), zero, args[0]),
        op @ Op::CompareExchange(_) => (describe(op).expect("an update"), args[0], args[1]),
        op => (describe(op).expect("an update"), zero, args[0]),
    };
    let ([a, b], [c, d]) = (halves(dag, expected), halves(dag, value));
    let args = [a, b, c, d, args[args.len() - 1]];
    let tuple = dag.node_with(Op::Target(ATOMIC_PAIR, how.pack()), Ty::NONE, &args, Flags::EFFECT);
    if dag.ty(node) == Ty::NONE {
        return tuple;
    }
    let old = [0, 1].map(|index| dag.proj(tuple, index, Ty::I64));
    join_halves(dag, old)
}

pub fn select_pair(s: &mut Selector, node: Node, how: i64) -> Option<VReg> {
    let [a, b, c, d] = s.operands(node).map(|half| reg_or_zero(s, half));
    let address = s.reg(s.arg(node, 4));
    let old = s.values(op::ATOMIC_PAIR_LOOP, &operands![a, b, c, d, address, how]);
    s.define_results(node, &old)
}

pub fn select(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let how = describe(s.op(node))?;
    let (args, width) = (s.dag.arg_list(node), how.bits.max(32));
    let address = s.reg(args[args.len() - 1]);
    let value = reg_or_zero(s, args[args.len() - 2]);
    let Some(forms) = single_instruction(how.update).filter(|_| target.has(feature::LSE)) else {
        let (expected, value) = match how.update {
            None => (reg_or_zero(s, args[0]), value),
            Some(Rmw::Min(sign) | Rmw::Max(sign))
                if how.bits < 32 && !s.is_extended(args[0], how.bits, Extend::from(sign)) =>
            {
                let extend = if sign == Sign::Signed { op::SBFX_W } else { op::UBFX_W };
                (ZR.into(), s.value(extend, &operands![value, 0, how.bits]).into())
            }
            Some(Rmw::Min(_) | Rmw::Max(_)) => (ZR.into(), s.reg(args[0]).into()),
            _ => (ZR.into(), value),
        };
        return Some(s.value(op::ATOMIC_LOOP, &operands![expected, value, address, how.pack()]));
    };
    let opcode = forms[how.order()].of(how.bits);
    let value = match (how.update, s.as_const(args[0])) {
        (None, _) => {
            let expected = s.reg(args[0]);
            return Some(s.value(opcode, &operands![expected, value, address]));
        }
        (Some(Rmw::Sub), Some(constant)) => crate::select::constant(s, width, constant.wrapping_neg()).into(),
        (Some(Rmw::And), Some(constant)) => crate::select::constant(s, width, !constant).into(),
        (Some(Rmw::Sub), None) => s.value(op::NEG_RR.of(width), &[value]).into(),
        (Some(Rmw::And), None) => s.value(op::MVN_RR.of(width), &[value]).into(),
        _ => value,
    };
    Some(s.value(opcode, &operands![value, address]))
}

fn single_instruction(update: Option<Rmw>) -> Option<[Family; 4]> {
    use op::*;
    Some(match update {
        None => [CAS, CASA, CASL, CASAL],
        Some(Rmw::Exchange) => [SWP, SWPA, SWPL, SWPAL],
        Some(Rmw::Add | Rmw::Sub) => [LDADD, LDADDA, LDADDL, LDADDAL],
        Some(Rmw::And) => [LDCLR, LDCLRA, LDCLRL, LDCLRAL],
        Some(Rmw::Or) => [LDSET, LDSETA, LDSETL, LDSETAL],
        Some(Rmw::Xor) => [LDEOR, LDEORA, LDEORL, LDEORAL],
        Some(Rmw::Min(Sign::Signed)) => [LDSMIN, LDSMINA, LDSMINL, LDSMINAL],
        Some(Rmw::Min(Sign::Unsigned)) => [LDUMIN, LDUMINA, LDUMINL, LDUMINAL],
        Some(Rmw::Max(Sign::Signed)) => [LDSMAX, LDSMAXA, LDSMAXL, LDSMAXAL],
        Some(Rmw::Max(Sign::Unsigned)) => [LDUMAX, LDUMAXA, LDUMAXL, LDUMAXAL],
        Some(Rmw::Nand) => return None,
    })
}

/// The condition under which a minimum or maximum keeps the old value, after comparing the operand with it.
fn keeps_old(rmw: Rmw) -> Cc {
    match rmw {
        Rmw::Min(Sign::Signed) => Cc::Ge,
        Rmw::Min(Sign::Unsigned) => Cc::Hs,
        Rmw::Max(Sign::Signed) => Cc::Lt,
        _ => Cc::Lo,
    }
}

/// An update that works on each bit alone.
fn update_bits(out: &mut Writer, rmw: Rmw, width: u32, [new, old, value]: [Operand; 3]) {
    let forms = match rmw {
        Rmw::Or => op::ORR_RR,
        Rmw::Xor => op::EOR_RR,
        _ => op::AND_RR,
    };
    out.emit(forms.of(width), &[new, old, value]);
    if rmw == Rmw::Nand {
        out.emit(op::MVN_RR.of(width), &[new, new]);
    }
}

pub fn expand_loop(out: &mut Writer, [old, new, expected, value, address, how]: [Operand; 6]) {
    let (how, start) = (Loop::unpack(how), out.position());
    let width = how.bits.max(32);
    let compare = |out: &mut Writer, left: Operand, right: Operand, sign| match extension_code(sign, how.bits) {
        Some(code) if how.bits < 32 => out.emit(op::CMP_RX_W, &operands![left, right, code, 0]),
        _ => out.emit(op::CMP_RR.of(width), &[left, right]),
    };
    out.emit(if how.acquires { op::LDAXR } else { op::LDXR }.of(how.bits), &[old, address]);
    match how.update {
        None => {
            compare(out, old, expected, Sign::Unsigned);
            out.branch_by(op::B_COND, &[Cc::Ne.into()], 3);
        }
        Some(Rmw::Exchange) => {}
        Some(Rmw::Add) => out.emit(op::ADD_RR.of(width), &[new, old, value]),
        Some(Rmw::Sub) => out.emit(op::SUB_RR.of(width), &[new, old, value]),
        Some(rmw @ (Rmw::Min(sign) | Rmw::Max(sign))) => {
            compare(out, value, old, sign);
            out.emit(op::CSEL.of(width), &[new, old, value, keeps_old(rmw).into()]);
        }
        Some(rmw) => update_bits(out, rmw, width, [new, old, value]),
    }
    let stored = if matches!(how.update, None | Some(Rmw::Exchange)) { value } else { new };
    out.emit(if how.releases { op::STLXR } else { op::STXR }.of(how.bits), &operands![SCRATCH, stored, address]);
    out.branch_by(op::CBNZ_W, &[SCRATCH.into()], start - out.position());
}

pub fn expand_pair_loop(out: &mut Writer, operands: [Operand; 10]) {
    let [old, new, expected, value] = [0, 2, 4, 6].map(|first| [operands[first], operands[first + 1]]);
    let (address, how, start) = (operands[8], Loop::unpack(operands[9]), out.position());
    let choose = |out: &mut Writer, keeps_old: Cc| {
        (0..2).for_each(|half| out.emit(op::CSEL_X, &[new[half], old[half], value[half], keeps_old.into()]));
    };
    out.emit(if how.acquires { op::LDAXP_X } else { op::LDXP_X }, &[old[0], old[1], address]);
    match how.update {
        None => {
            out.emit(op::CMP_RR_X, &[old[0], expected[0]]);
            out.emit(op::CCMP_RR_X, &operands![old[1], expected[1], 0, Cc::Eq]);
            choose(out, Cc::Ne);
        }
        Some(Rmw::Exchange) => {}
        Some(rmw @ (Rmw::Add | Rmw::Sub)) => {
            let opcodes = if rmw == Rmw::Add { [op::ADDS_RR_X, op::ADC_X] } else { [op::SUBS_RR_X, op::SBC_X] };
            (0..2).for_each(|half| out.emit(opcodes[half], &[new[half], old[half], value[half]]));
        }
        Some(rmw @ (Rmw::Min(_) | Rmw::Max(_))) => {
            out.emit(op::CMP_RR_X, &[value[0], old[0]]);
            out.emit(op::SBCS_X, &[ZR.into(), value[1], old[1]]);
            choose(out, keeps_old(rmw));
        }
        Some(rmw) => (0..2).for_each(|half| update_bits(out, rmw, 64, [new[half], old[half], value[half]])),
    }
    let [low, high] = if how.update == Some(Rmw::Exchange) { value } else { new };
    out.emit(if how.releases { op::STLXP_X } else { op::STXP_X }, &operands![SCRATCH, low, high, address]);
    out.branch_by(op::CBNZ_W, &[SCRATCH.into()], start - out.position());
}
