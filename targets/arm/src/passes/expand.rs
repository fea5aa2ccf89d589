//! Replaces copies, spills and pseudo-instructions by real ones, once registers are known.

use sieve_isa::{Opcode, Operand, RegClass, Traits, operands};
use sieve_machine::peephole::Writer;
use sieve_machine::{Bank, ClassInfo, Function, Inst};
use sieve_select::Cc;

use super::single_move;
use crate::format::modifier;
use crate::registers::CLASSES;
use crate::{TABLE, op};

/// The rows that copy, load and store a register.
fn rows(class: &ClassInfo) -> [Opcode; 3] {
    match (class.bank, class.width) {
        (Bank::Integer, _) => [op::MOV_R_N, op::LDR_UI, op::STR_UI],
        (Bank::Predicate, _) => [Opcode::UNDEF, op::VLDR_P0, op::VSTR_P0],
        (_, 1) => [op::VMOV_F_32, op::VLDR_F_32, op::VSTR_F_32],
        (_, 2) => [op::VMOV_F_64, op::VLDR_F_64, op::VSTR_F_64],
        _ => [op::MVE_VMOV, op::MVE_VLDR_32, op::MVE_VSTR_32],
    }
}

fn class_of(operand: &Operand) -> &'static ClassInfo {
    &CLASSES[operand.as_reg().map_or(RegClass(0), |reg| reg.class).index()]
}

pub fn run(function: &mut Function) {
    Writer::new(function).rewrite_all(|writer, inst| {
        if inst.opcode.is_shared() || inst.has(Traits::PSEUDO) { expand(writer, inst) } else { writer.insts.push(inst) }
    });
}

fn expand(writer: &mut Writer, inst: Inst) {
    match inst.opcode {
        Opcode::COPY => {
            let [to, from] = writer.operands(&inst);
            let narrower = std::cmp::min_by_key(class_of(&to), class_of(&from), |class| class.width);
            if to.phys() != from.phys() {
                writer.emit(rows(narrower)[0], &[to, from]);
            }
        }
        Opcode::RELOAD | Opcode::SPILL => {
            let [register, slot] = writer.operands(&inst);
            writer.emit(
                rows(class_of(&register))[1 + usize::from(inst.opcode == Opcode::SPILL)],
                &[register, slot, 0.into()],
            );
        }
        op::MOVE_IF | op::MOVE_IF_I | op::MOVE_IF_F_32 | op::MOVE_IF_F_64 => {
            let [to, _, from, cc] = writer.operands(&inst);
            let (opcode, from) = match from.as_imm().and_then(|value| single_move(value as u32)) {
                Some((opcode, immediate)) => (opcode, immediate.into()),
                None => (rows(class_of(&to))[0], from),
            };
            if to.phys() != from.phys() {
                writer.emit(opcode, &[to, from]);
                let moved = writer.last();
                (moved.predicate, moved.traits) =
                    (Cc::from_operand(&cc).predicate(), TABLE.traits(op::MOVE_IF) - Traits::PSEUDO);
            }
        }
        op::MOV32 => {
            let [to, value] = writer.operands(&inst);
            let [low, high] = match value {
                Operand::Symbol { symbol, addend, .. } => {
                    [modifier::LOWER, modifier::UPPER].map(|modifier| Operand::Symbol { symbol, addend, modifier })
                }
                other => [0, 16].map(|shift| (other.as_imm().unwrap_or(0) >> shift & 0xffff).into()),
            };
            writer.emit(op::MOVW, &[to, low]);
            writer.emit(op::MOVT, &[to, to, high]);
        }
        op::RELATIVE_ADDRESS => {
            let [to, place, literal] = writer.operands(&inst);
            writer.emit(op::ADR, &[place, literal]);
            writer.emit(op::LDR_UI, &operands![to, place, 0]);
            writer.emit(op::ADD_RR, &[to, to, place]);
        }
        _ => writer.insts.push(inst),
    }
}
