//! Loops of exclusive loads and stores. They are made last, since a spill inside one could make it fail for ever.

use sieve_dag::{Extend, Ordering, Rmw, Sign};
use sieve_isa::{Opcode, Operand, Symbol, Traits, operands};
use sieve_machine::peephole::Writer;
use sieve_machine::{Function, Inst};
use sieve_select::Cc;

use crate::{TABLE, op};

const UPDATES: [Rmw; 11] = [
    Rmw::Exchange,
    Rmw::Add,
    Rmw::Sub,
    Rmw::And,
    Rmw::Nand,
    Rmw::Or,
    Rmw::Xor,
    Rmw::Min(Sign::Signed),
    Rmw::Min(Sign::Unsigned),
    Rmw::Max(Sign::Signed),
    Rmw::Max(Sign::Unsigned),
];

pub fn code(how: Rmw) -> u8 {
    UPDATES.iter().position(|&known| known == how).expect("every update is listed") as u8
}

pub fn ordering_code(ordering: Ordering) -> u8 {
    u8::from(ordering.acquires()) | u8::from(ordering.releases()) << 1
}

/// What the loop expects in the high bits of a narrow operand.
pub fn operand_extension(how: Rmw) -> Extend {
    if let Rmw::Min(sign) | Rmw::Max(sign) = how { sign.into() } else { Extend::Any }
}

pub fn expand(function: &mut Function) {
    let is_loop = |inst: &Inst| matches!(inst.opcode, op::ATOMIC_UPDATE | op::ATOMIC_SWAP);
    if !function.layout.iter().any(|&block| function.blocks[block].insts.iter().any(is_loop)) {
        return;
    }
    Writer::new(function).rewrite_all(|writer, inst| {
        if !is_loop(&inst) {
            return writer.insts.push(inst);
        }
        let [again, done] = [(); 2].map(|()| Operand::from(Symbol::Label(writer.function.labels.push(()))));
        let start = writer.insts.len();
        writer.emit(Opcode::LABEL, &[again]);
        let status = if inst.opcode == op::ATOMIC_UPDATE { update(writer, &inst) } else { swap(writer, &inst, done) };
        writer.emit(op::CMP_RI, &operands![status, 0]);
        writer.inner_branch(op::BCC_N, &operands![Cc::Ne, again]);
        writer.insts[start..].iter_mut().for_each(|inst| inst.traits |= Traits::GLUED);
        writer.emit(Opcode::LABEL, &[done]);
    });
}

/// An exclusive access. Those of a word have an offset.
fn access(writer: &mut Writer, is_store: bool, bits: Operand, ordering: Operand, operands: &[Operand]) {
    let is_ordered = ordering.as_imm().unwrap_or(0) >> u8::from(is_store) & 1 != 0;
    let family = [[op::LDREX, op::LDAEX], [op::STREX, op::STLEX]][usize::from(is_store)][usize::from(is_ordered)];
    let opcode = family.of(bits.as_imm().unwrap_or(0) as u32);
    writer.emit(opcode, &[operands, &[0.into()]].concat()[..TABLE.operands(opcode).len()]);
}

fn update(writer: &mut Writer, inst: &Inst) -> Operand {
    let [old, mut new, status, value, address, how, bits, ordering] = writer.operands(inst);
    access(writer, false, bits, ordering, &[old, address]);
    let how = UPDATES[how.as_imm().unwrap_or(0) as usize];
    let mut combine = |opcode| writer.emit(opcode, &[new, old, value]);
    match how {
        Rmw::Exchange => new = value,
        Rmw::Add => combine(op::ADD_RR),
        Rmw::Sub => combine(op::SUB_RR),
        Rmw::And | Rmw::Nand => combine(op::AND_RR),
        Rmw::Or => combine(op::ORR_RR),
        Rmw::Xor => combine(op::EOR_RR),
        Rmw::Min(sign) | Rmw::Max(sign) => {
            let loses =
                if how == Rmw::Min(sign) { sieve_dag::Cond::greater(sign) } else { sieve_dag::Cond::less(sign) };
            writer.emit(if sign == Sign::Signed { op::SBFX } else { op::UBFX }, &operands![new, old, 0, bits]);
            writer.emit(op::CMP_RR, &[new, value]);
            writer.emit(op::MOV_R_N, &[new, value]);
            writer.last().predicate = Cc::from(loses).predicate();
        }
    }
    if how == Rmw::Nand {
        writer.emit(op::MVN_R, &[new, new]);
    }
    access(writer, true, bits, ordering, &[status, new, address]);
    status
}

/// A failed comparison leaves the monitor open, which is harmless: every exclusive store follows a load of its own.
fn swap(writer: &mut Writer, inst: &Inst, done: Operand) -> Operand {
    let [old, status, expected, new, address, bits, ordering] = writer.operands(inst);
    access(writer, false, bits, ordering, &[old, address]);
    writer.emit(op::CMP_RR, &[old, expected]);
    writer.inner_branch(op::BCC_N, &operands![Cc::Ne, done]);
    access(writer, true, bits, ordering, &[status, new, address]);
    status
}
