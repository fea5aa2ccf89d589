//! Replaces copies, spills, reloads, slots and the pseudo-instructions that are plain sequences.

use sieve_isa::{Link, Opcode, Operand, RegClass, Traits, operands};
use sieve_machine::peephole::{Writer, same};
use sieve_machine::{Bank, Function, Inst};
use smallvec::SmallVec;

use super::Sequences;
use crate::frame::{Layout, resolve_slot};
use crate::modifier::within_page;
use crate::registers::{CLASSES, SCRATCH};
use crate::{Subtarget, class, feature, op};

pub fn run(target: &Subtarget, function: &mut Function, layout: &Layout) {
    Writer::new(function).rewrite_all(|out, inst| match inst.opcode {
        Opcode::COPY => copy(target, out, out.operands(&inst)),
        Opcode::SPILL | Opcode::RELOAD => {
            let [register, Operand::Slot(slot)] = out.operands(&inst) else { unreachable!("a spill names its slot") };
            let opcode = spill_opcodes(class_of(register))[usize::from(inst.opcode == Opcode::RELOAD)];
            resolve_slot(out, layout, opcode, &mut operands![register, slot, 0], 1, slot);
        }
        _ if inst.has(Traits::PSEUDO) => pseudo(out, inst),
        _ => row(out, layout, inst),
    });
}

fn class_of(register: Operand) -> RegClass {
    CLASSES[register.as_reg().expect("a register").class.index()].widest
}

pub fn copy(target: &Subtarget, out: &mut Writer, [to, from]: [Operand; 2]) {
    // Only the bits that both classes have are copied.
    let class = class_of(to).min(class_of(from));
    let opcode = match class {
        _ if same(&to, &from) => return,
        class::X => op::MOV_RR_X,
        class::F16 | class::F32 => op::FMOV_R_S,
        class::F64 => op::FMOV_R_D,
        class::V128 if target.has(feature::NEON) => op::COPY_VECTOR,
        class::V128 => {
            out.emit(op::FMOV_HIGH_TO_GPR, &operands![SCRATCH, from]);
            out.emit(op::FMOV_R_D, &[to, from]);
            return out.emit(op::FMOV_HIGH_FROM_GPR, &operands![to, to, SCRATCH]);
        }
        class::Z => op::MOV_ZZ,
        _ => op::MOV_PP,
    };
    out.emit(opcode, &[to, from]);
}

/// The store and the load.
fn spill_opcodes(class: RegClass) -> [Opcode; 2] {
    let info = &CLASSES[class.index()];
    match (info.bank, info.spill_size.as_fixed()) {
        (Bank::Integer, _) => [op::STR_UI_X, op::LDR_UI_X],
        (Bank::Vector, Some(bytes)) => [op::STRF_UI, op::LDRF_UI].map(|family| family.of(8 * bytes as u32)),
        (Bank::Vector, None) => [op::STR_Z, op::LDR_Z],
        (Bank::Predicate, _) => [op::STR_P, op::LDR_P],
    }
}

fn row(out: &mut Writer, layout: &Layout, inst: Inst) {
    for index in inst.operand_range() {
        match out.function.operand_pool[index] {
            Operand::Slot(slot) => {
                let mut operands = SmallVec::<[Operand; 8]>::from_slice(out.function.operands(&inst));
                return resolve_slot(out, layout, inst.opcode, &mut operands, index - inst.operand_range().start, slot);
            }
            source @ Operand::Reg(register) => {
                let Link::Prefixed(def) = register.link else { continue };
                let operands = out.function.operands(&inst);
                let to = operands[usize::from(def)];
                // A use that is in the destination holds the same value, so nothing needs to move.
                if !operands.iter().any(|other| other.as_reg().is_some_and(|other| !other.is_def()) && same(other, &to))
                {
                    out.emit(op::MOVPRFX_ZZ, &[to, source]);
                    out.insts.last_mut().expect("the prefix").traits |= Traits::GLUED;
                }
                out.function.operand_pool[index] = sieve_isa::RegOperand { reg: to.phys(), ..register }.into();
            }
            _ => {}
        }
    }
    out.insts.push(inst);
}

fn pseudo(out: &mut Writer, inst: Inst) {
    let [to, source] = out.operands(&inst);
    match (inst.opcode, source) {
        (op::MOV_CONSTANT_W | op::MOV_CONSTANT_X, Operand::Imm(value)) => out.constant(to, value as u64),
        (op::MOV_ADDRESS | op::LOAD_ENTRY, _) => {
            out.emit(op::ADRP, &[to, source]);
            out.emit(
                if inst.opcode == op::MOV_ADDRESS { op::ADD_RI_X } else { op::LDR_UI_X },
                &[to, to, within_page(source)],
            );
        }
        (opcode, _) if op::SELECT_BITS.contains(opcode) => {
            crate::neon::expand_bit_select(opcode, out.operands(&inst), |opcode, operands| out.emit(opcode, operands));
        }
        (opcode, _) if op::LOAD_POOL.contains(opcode) => {
            out.emit(op::ADRP, &operands![SCRATCH, source]);
            let load = op::LOAD_POOL.translate(opcode, op::LDRF_UI).expect("a load of each size");
            out.emit(load, &operands![to, SCRATCH, within_page(source)]);
        }
        (opcode, Operand::Imm(bits)) if op::FMOV_BITS.contains(opcode) => {
            out.constant(SCRATCH, bits as u64);
            out.emit(op::FMOV_FROM_GPR.of(if opcode == op::FMOV_BITS_D { 64 } else { 32 }), &operands![to, SCRATCH]);
        }
        _ => out.insts.push(inst),
    }
}
