//! Small rewrites of allocated vector code.

use sieve_isa::{Family, Link, Operand, PhysReg, RegSet, Traits, operands};
use sieve_machine::peephole::{WINDOW, for_each_block, touches};
use sieve_machine::{Function, Inst, Liveness, operand_units, read_units, written_units};
use smallvec::SmallVec;

use super::nodes::counterpart;
use crate::registers::CLASSES;
use crate::{TABLE, latency, op};

/// The last stages of interleaving accesses, the same with write-back, and the number of registers.
const ADVANCING: [(Family, Family, usize); 4] = [
    (op::MVE_VLD21, op::MVE_VLD21_POST, 2),
    (op::MVE_VST21, op::MVE_VST21_POST, 2),
    (op::MVE_VLD43, op::MVE_VLD43_POST, 4),
    (op::MVE_VST43, op::MVE_VST43_POST, 4),
];

fn is_lane_move(inst: &Inst) -> bool {
    inst.has(Traits::PSEUDO)
        && [op::MVE_COPY_LANE, op::MVE_READ_LANE, op::MVE_WRITE_LANE].iter().any(|family| family.contains(inst.opcode))
}

pub fn run(function: &mut Function) {
    let mut liveness = None;
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        if function.blocks[block].insts.iter().any(is_lane_move) {
            let live_out = liveness.get_or_insert_with(|| Liveness::new(function, CLASSES)).live_out(block).regs;
            let mut insts = std::mem::take(&mut function.blocks[block].insts);
            expand_lane_moves(function, &mut insts, live_out);
            function.blocks[block].insts = insts;
        }
    }
    for_each_block(function, |function, insts| {
        for index in (0..insts.len()).rev() {
            if matches!(TABLE.latency_class(insts[index].opcode), latency::MVE_LOAD | latency::MVE_STORE) {
                advance_base(function, insts, index);
            }
        }
    });
}

fn expand_lane_moves(function: &mut Function, insts: &mut Vec<Inst>, live_out: RegSet) {
    let mut is_gone = vec![false; insts.len()];
    for index in (0..insts.len()).rev() {
        let inst = insts[index];
        let Some((to, from, width)) = is_lane_move(&inst).then(|| lane_move(function, &inst)).flatten() else {
            continue;
        };
        let is_read = op::MVE_READ_LANE.contains(inst.opcode);
        insts[index] = function.build(op::VMOV_F.of(32 * u32::from(width)), &operands![to, from], inst.loc);
        let later = insts[index + 1..]
            .iter()
            .zip(&is_gone[index + 1..])
            .filter(|(_, is_gone)| !**is_gone)
            .map(|(inst, _)| inst);
        is_gone[index] =
            to == from || (is_read && read_in_place(function, later, [to, from], width, live_out).is_some());
    }
    let mut is_gone = is_gone.into_iter();
    insts.retain(|_| is_gone.next() == Some(false));
}

/// The floating-point registers that a pseudo moves to and from, and their width.
fn lane_move(function: &Function, inst: &Inst) -> Option<(PhysReg, PhysReg, u8)> {
    let width =
        1 + u8::from(matches!(inst.opcode, op::MVE_COPY_LANE_64 | op::MVE_READ_LANE_64 | op::MVE_WRITE_LANE_64));
    let operands = function.operands(inst);
    let lane = |register: usize, index: Option<usize>| {
        let lane = index.and_then(|index| operands[index].as_imm()).unwrap_or(0) as u8;
        operands[register].phys().map(|reg| reg.plus(lane * width))
    };
    Some(match operands.len() {
        3 => (lane(0, None)?, lane(1, Some(2))?, width),
        4 => (lane(0, Some(2))?, lane(3, None)?, width),
        _ => (lane(0, Some(2))?, lane(3, Some(4))?, width),
    })
}

/// Makes the readers of a lane's copy read the lane itself, if all of them can.
fn read_in_place<'a>(
    function: &mut Function,
    later: impl Iterator<Item = &'a Inst>,
    [copy, lane]: [PhysReg; 2],
    width: u8,
    live_out: RegSet,
) -> Option<()> {
    let (copy_units, lane_units) = (RegSet::run(copy, width), RegSet::run(lane, width));
    let (mut readers, mut is_intact, mut is_dead) =
        (SmallVec::<[usize; 4]>::new(), true, !live_out.overlaps(copy_units));
    for (distance, inst) in later.enumerate() {
        let (operands, writes) = (function.operands(inst), written_units(function, CLASSES, inst));
        for (index, operand) in
            operands.iter().enumerate().filter_map(|(index, operand)| Some((index, operand.as_reg()?)))
        {
            if !operand.is_def() && operand_units(CLASSES, operand).overlaps(copy_units) {
                let is_listed = operand.link != Link::None
                    || operands.get(index + 1).and_then(Operand::as_reg).is_some_and(|next| next.link == Link::Follows);
                let is_free = !is_listed
                    && operand_units(CLASSES, operand) == copy_units
                    && TABLE.accepts_register(inst.opcode, index, lane);
                readers.push((is_intact && is_free).then_some(inst.operand_range().start + index)?);
            }
        }
        if writes.overlaps(copy_units) || distance == 4 * WINDOW {
            is_dead =
                (copy_units - writes).is_empty() && inst.predicate == Default::default() && !inst.has(Traits::CALL);
            break;
        }
        is_intact &= !writes.overlaps(lane_units);
    }
    is_dead.then_some(())?;
    readers
        .into_iter()
        .for_each(|position| function.operand_pool[position].as_reg_mut().expect("a register").reg = Some(lane));
    Some(())
}

/// Folds the addition that steps over the registers of an interleaving access into its last stage.
fn advance_base(function: &mut Function, insts: &mut Vec<Inst>, index: usize) -> Option<()> {
    let inst = insts[index];
    let (opcode, count) = ADVANCING
        .iter()
        .find_map(|&(plain, advancing, count)| Some((counterpart(inst.opcode, [(plain, advancing)])?, count)))?;
    let base = *function.operands(&inst).last()?;
    let stops = |other: &Inst| {
        touches(function, other, &base) || other.has(Traits::CALL | Traits::TERMINATOR | Traits::SIDE_EFFECTS)
    };
    let added = index + 1 + insts[index + 1..].iter().take(2 * WINDOW).position(stops)?;
    let (addition, own) = (&insts[added], RegSet::of(base.phys()?));
    let is_in_place =
        read_units(function, CLASSES, addition) == own && written_units(function, CLASSES, addition) == own;
    let is_step = addition.opcode == op::ADD_RI
        && addition.predicate == Default::default()
        && function.operands(addition)[2] == Operand::Imm(16 * count as i64);
    (is_in_place && is_step && TABLE.accepts_register(op::DLS, 1, base.phys()?)).then_some(())?;
    let mut operands = SmallVec::<[Operand; 10]>::from_slice(function.operands(&inst));
    operands.insert(if inst.has(Traits::LOADS) { count } else { 0 }, base);
    insts[index] = function.build(opcode, &operands, inst.loc).in_place_of(&inst);
    insts.remove(added);
    Some(())
}
