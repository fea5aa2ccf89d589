//! Turns `subs lr, #step; bhi` into `le` or `letp`, and what leads into the loop into `dls`, `wls` or their kin.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use sieve_isa::{Block, Link, Opcode, Operand, PhysReg, RegSet, Slot, Traits, operands};
use sieve_machine::{Context, Function, Inst, RemarkKind};
use sieve_machine::{Liveness, read_units, written_units};
use smallvec::SmallVec;

use super::PASS;
use super::tail::{self, Change, Exit};
use crate::mve::nodes::{VECTOR_BITS, unpredicated};
use crate::registers::{CLASSES, LR, P0};
use crate::{TABLE, op};

/// Half the reach of `le` and `wls`. The rest is for constants that are placed later among the instructions.
const REACH: u32 = 2040;
/// What later passes may add for one instruction: an `it`, a `vpst`, or the rest of a long branch.
const GROWTH: u32 = 4;
const EQ: i64 = 0;
const HI: i64 = 8;

struct Converter<'a, 'context> {
    function: &'a mut Function,
    context: &'a mut Context<'context>,
    is_big_endian: bool,
    liveness: Liveness,
    /// An upper bound on the distance of each block's start and end from the function's.
    extents: SecondaryMap<Block, (u32, u32)>,
    reloads: OnceCell<SecondaryMap<Slot, SmallVec<[Block; 2]>>>,
}

pub fn finish_loops(function: &mut Function, context: &mut Context, is_big_endian: bool) {
    let is_marker = |inst: &Inst| matches!(inst.opcode, op::LOOP_NEXT | op::LOOP_START);
    let marked: Vec<Block> =
        function.layout.iter().copied().filter(|&block| function.blocks[block].insts.iter().any(is_marker)).collect();
    if marked.is_empty() {
        return;
    }
    let (liveness, extents) = (Liveness::new(function, CLASSES), extents(function));
    let mut converter = Converter { function, context, is_big_endian, liveness, extents, reloads: OnceCell::new() };
    for &block in &marked {
        converter.convert(block);
    }
    for block in marked {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain_mut(|inst| {
            let is_idle = inst.opcode == op::LOOP_START && function.operands(inst)[1].phys() == Some(LR);
            if is_marker(inst) {
                let operands = SmallVec::<[Operand; 3]>::from_slice(function.operands(inst));
                *inst = function.build(
                    if inst.opcode == op::LOOP_NEXT { op::SUBS_RI } else { op::MOV_R_N },
                    &operands,
                    inst.loc,
                );
            }
            !is_idle
        });
        function.blocks[block].insts = insts;
    }
}

fn extents(function: &Function) -> SecondaryMap<Block, (u32, u32)> {
    let (mut extents, mut offset) = (SecondaryMap::new(), 0_u32);
    for &block in &function.layout {
        let size = |inst: &Inst| {
            if matches!(inst.opcode, Opcode::INLINE_ASM | Opcode::DATA) {
                REACH
            } else {
                TABLE.size(inst.opcode) + GROWTH
            }
        };
        let table =
            function.jump_table_of(block).map_or(0, |table| 4 * function.jump_tables[table].targets.len() as u32);
        let end = function.blocks[block].insts.iter().map(size).fold(offset.saturating_add(table), u32::saturating_add);
        extents[block] = (std::mem::replace(&mut offset, end), end);
    }
    extents
}

/// The blocks that read each spill slot.
fn reloads(function: &Function) -> SecondaryMap<Slot, SmallVec<[Block; 2]>> {
    let mut reloads = SecondaryMap::<Slot, SmallVec<[Block; 2]>>::new();
    for &block in &function.layout {
        let loads = function.blocks[block].insts.iter().filter(|inst| inst.has(Traits::LOADS));
        loads.filter_map(|load| tail::spill_slot(function, load)).for_each(|slot| reloads[slot].push(block));
    }
    reloads
}

impl Converter<'_, '_> {
    fn touches(&self, inst: &Inst, reg: PhysReg) -> bool {
        (read_units(self.function, CLASSES, inst) | written_units(self.function, CLASSES, inst)).contains(reg)
    }

    fn remark(&mut self, kind: RemarkKind, inst: &Inst, message: impl FnOnce() -> String) {
        self.context.monitor.remark(kind, PASS, inst.loc, message);
    }

    /// The index of the block's conditional branch and its target, if it is taken on this condition.
    fn branch(&self, block: Block, condition: i64) -> Option<(usize, Block)> {
        let data = &self.function.blocks[block];
        let branch = data.insts.get(data.body_len()).filter(|branch| matches!(branch.opcode, op::BCC_N | op::BCC))?;
        let operands = self.function.operands(branch);
        let is_last_reader = data.successors().all(|to| !self.liveness.live_in(to).flags);
        (operands[0] == Operand::Imm(condition) && is_last_reader).then_some((data.body_len(), operands[1].as_block()?))
    }

    fn convert(&mut self, latch: Block) -> Option<()> {
        let insts = &self.function.blocks[latch].insts;
        let stepped = insts.iter().rposition(|inst| inst.opcode == op::LOOP_NEXT)?;
        let next = insts[stepped];
        let step = self.function.operands(&next)[2].as_imm()? as u32;
        let converted =
            self.find_end(latch, stepped).map_err(|reason| reason.to_owned()).and_then(|header| match step {
                1 => Ok((header, None)),
                _ => Ok((header, Some(self.prove(latch, header, stepped, step)?))),
            });
        let what = if step == 1 { "a low-overhead loop" } else { "tail-predicated" };
        let (header, changes) = converted
            .map_err(|reason| self.remark(RemarkKind::Missed, &next, || format!("not {what}: {reason}")))
            .ok()?;
        self.remark(RemarkKind::Passed, &next, || format!("the loop is {what}"));
        self.context.monitor.count(if step == 1 { "loops.low-overhead" } else { "loops.tail-predicated" });

        let end = self.function.build(if step == 1 { op::LE } else { op::LETP }, &operands![LR, LR, header], next.loc);
        let branch = self.function.blocks[latch].body_len();
        let mut insts = std::mem::take(&mut self.function.blocks[latch].insts);
        insts[branch] = end;
        insts.remove(stepped);
        let has_moves = changes.is_some() && header != latch;
        if let Some(changes) = changes {
            let mut changes = changes.into_iter().chain(std::iter::repeat(Change::Keep));
            // The latch's own list is taken, so this is empty unless the back edge has a block.
            let moves = std::mem::take(&mut self.function.blocks[header].insts).into_iter().zip(&mut changes);
            self.function.blocks[header].insts = moves.flat_map(|(inst, change)| self.apply(inst, change)).collect();
            insts = insts.into_iter().zip(changes).flat_map(|(inst, change)| self.apply(inst, change)).collect();
        }
        self.function.blocks[latch].insts = insts;
        let entry = if has_moves { self.entry(latch, header) } else { self.entry(header, latch) }?;
        self.start(entry, step);
        self.skip_if_zero(entry)
    }

    /// The block that the loop's end branches back to.
    fn find_end(&self, latch: Block, stepped: usize) -> Result<Block, &'static str> {
        let (branch, header) = self.branch(latch, HI).ok_or("its last block does not branch back on the count")?;
        let data = &self.function.blocks[latch];
        let is_in_lr = self.function.registers(&data.insts[stepped]).all(|count| count.reg == Some(LR));
        let interferes = |inst: &Inst| self.touches(inst, LR) || inst.has(Traits::READS_FLAGS | Traits::WRITES_FLAGS);
        let is_read_later = data.successors().any(|to| to != header && self.liveness.live_in(to).regs.contains(LR));
        match self.extents[latch].1.checked_sub(self.extents[header].0) {
            _ if !is_in_lr || data.insts[stepped + 1..branch].iter().any(interferes) || is_read_later => {
                Err("the count does not stay in lr")
            }
            Some(1..=REACH) => Ok(header),
            _ => Err("its start is out of the reach of `le`"),
        }
    }

    /// The only block that enters the loop, if it leads nowhere else.
    fn entry(&self, header: Block, latch: Block) -> Option<Block> {
        let [entry, back] = self.function.blocks[header].preds[..] else { return None };
        let entry = if back == latch { entry } else { (entry == latch).then_some(back)? };
        (self.function.blocks[entry].succs.len() == 1).then_some(entry)
    }

    /// The changes to the instructions of the loop other than the subtraction. The loop is `block`, after a `header` of
    /// its own if the allocator has put moves on the back edge. Those run under the mask of the iteration that follows.
    fn prove(&self, block: Block, header: Block, stepped: usize, lanes: u32) -> Result<Vec<Change>, String> {
        let (function, data) = (&*self.function, &self.function.blocks[block]);
        let ends_plainly = |entry: &Block| {
            function.blocks[*entry]
                .insts
                .last()
                .is_none_or(|last| !last.has(Traits::CALL) || !last.has(Traits::TERMINATOR))
        };
        let first = &function.blocks[header];
        let is_straight = header == block || (first.preds[..] == [block] && first.body_len() == first.insts.len());
        self.entry(block, header)
            .filter(|entry| is_straight && ends_plainly(entry))
            .ok_or("it is not a single block with one way in")?;
        let moves = if header == block { &[] } else { &first.insts[..] };
        let body = [moves, &data.insts[..stepped], &data.insts[stepped + 1..data.body_len()]].concat();
        let is_read_elsewhere = |slot: Slot| {
            self.reloads.get_or_init(|| reloads(function))[slot].iter().any(|&other| other != block && other != header)
        };
        let observed = data
            .successors()
            .filter(|&to| to != header)
            .fold(RegSet::EMPTY, |units, to| units | self.liveness.live_in(to).regs);
        let exit = Exit {
            observed,
            reads_predicate: self.liveness.live_out(block).regs.contains(P0),
            is_read_elsewhere: &is_read_elsewhere,
        };
        let mnemonic = |inst: &Inst| TABLE.name(unpredicated(inst.opcode).0).trim_start_matches("MVE_").to_lowercase();
        let changes = tail::prove(function, &body, moves.len(), lanes, &exit)
            .map_err(|(inst, reason)| format!("`{}` {reason}", mnemonic(&inst)))?;
        let count = |wanted| changes.iter().filter(|&&change| change == wanted).count();
        let added = count(Change::Unmask) * if self.is_big_endian { 3 } else { 1 };
        if added > 1 + count(Change::Remove) + count(Change::Unpredicate).div_ceil(2) {
            return Err("too many copies and spills carry inactive lanes".into());
        }
        Ok(changes)
    }

    fn apply(&mut self, inst: Inst, change: Change) -> SmallVec<[Inst; 4]> {
        let mut operands = SmallVec::<[Operand; 8]>::from_slice(self.function.operands(&inst));
        match change {
            Change::Keep => SmallVec::from_slice(&[inst]),
            Change::Remove => SmallVec::new(),
            // The inactive lanes stay as a further operand, so that what wrote them is seen to be needed.
            Change::Unpredicate => {
                let plain = unpredicated(inst.opcode).0;
                operands.remove(TABLE.operands(plain).len());
                operands[TABLE.operands(plain).len()..]
                    .iter_mut()
                    .filter_map(Operand::as_reg_mut)
                    .for_each(|kept| kept.link = Link::None);
                SmallVec::from_slice(&[self.function.build(plain, &operands, inst.loc).in_place_of(&inst)])
            }
            // In big-endian order the words of a double would change places in memory.
            Change::Unmask => {
                let width: u8 = if self.is_big_endian && inst.opcode != op::MVE_VMOV { 1 } else { 2 };
                let part = |index: usize, first: u8| operands[index].phys().expect("a register").plus(first);
                let parts = (0..4).step_by(width.into()).map(|first| {
                    let bits = 32 * u32::from(width);
                    let offset = || operands[2].as_imm().expect("an offset") + 4 * i64::from(first);
                    let new = match inst.opcode {
                        op::MVE_VMOV => {
                            self.function.build(op::VMOV_F_64, &operands![part(0, first), part(1, first)], inst.loc)
                        }
                        op::MVE_VLDR_32 => self.function.build(
                            op::VLDR_F.of(bits),
                            &operands![part(0, first), part(1, 0), offset()],
                            inst.loc,
                        ),
                        _ => self.function.build(
                            op::VSTR_F.of(bits),
                            &operands![part(0, first), part(1, 0), offset()],
                            inst.loc,
                        ),
                    };
                    new.in_place_of(&inst)
                });
                parts.collect()
            }
        }
    }

    /// Starts the loop at the end of `entry`, in place of the move to `lr` if there is one. Tail predication begins there.
    fn start(&mut self, entry: Block, step: u32) {
        let data = &self.function.blocks[entry];
        let (body, mut end) = (&data.insts[..data.body_len()], data.body_len());
        let loc = data.insts.last().map(|inst| inst.loc).unwrap_or_default();
        let is_move = |&index: &usize| {
            matches!(body[index].opcode, op::LOOP_START | op::MOV_R | op::MOV_R_N)
                && self.function.operands(&body[index])[0].phys() == Some(LR)
        };
        let moved = body.iter().rposition(|inst| self.touches(inst, LR)).filter(is_move).and_then(|index| {
            let source = self.function.operands(&body[index])[1]
                .phys()
                .filter(|&source| TABLE.accepts_register(op::DLS, 1, source))?;
            let is_overwritten =
                body[index + 1..].iter().any(|inst| written_units(self.function, CLASSES, inst).contains(source));
            let is_masked = step > 1
                && body[index + 1..]
                    .iter()
                    .any(|inst| tail::is_masked_by_hardware(inst.opcode) || inst.has(Traits::SIDE_EFFECTS));
            (!is_overwritten || !is_masked).then_some((index, source, is_overwritten))
        });
        if step == 1 && (moved.is_none() || self.function.goal.is_size()) {
            return;
        }
        let opcode = if step == 1 { op::DLS } else { op::DLSTP.of(VECTOR_BITS / step) };
        let start = self.function.build(opcode, &operands![LR, moved.map_or(LR, |moved| moved.1)], loc);
        if let Some((index, _, must_stay)) = moved {
            self.function.blocks[entry].insts.remove(index);
            end = if must_stay { index } else { end - 1 };
        }
        self.function.blocks[entry].insts.insert(end, start);
    }

    /// `cmp count, #0; beq past; ...; dls lr, count` → `wls lr, count, past; ...`.
    fn skip_if_zero(&mut self, entry: Block) -> Option<()> {
        let &[guard] = &self.function.blocks[entry].preds[..] else { return None };
        let (branch, past) = self.branch(guard, EQ).filter(|&(_, past)| past != entry)?;
        let (tests, body) = (&self.function.blocks[guard].insts, &self.function.blocks[entry].insts);
        let comparison = self.function.operands(tests[..branch].last().filter(|inst| inst.opcode == op::CMP_RI)?);
        let started = body.iter().position(|inst| self.touches(inst, LR))?;
        let opcode = if body[started].opcode == op::DLS {
            op::WLS
        } else {
            op::DLSTP.translate(body[started].opcode, op::WLSTP)?
        };
        let count = comparison[0].phys().filter(|&count| {
            comparison[1] == Operand::Imm(0) && Some(count) == self.function.operands(&body[started])[1].phys()
        })?;
        let is_in_the_way = |inst: &Inst| {
            written_units(self.function, CLASSES, inst).contains(count)
                || tail::is_masked_by_hardware(inst.opcode)
                || inst.has(Traits::FRAME | Traits::SIDE_EFFECTS)
        };
        let is_in_reach = matches!(self.extents[past].0.checked_sub(self.extents[guard].1), Some(1..=REACH));
        (is_in_reach && !body[..started].iter().any(is_in_the_way) && !self.liveness.live_in(past).regs.contains(LR))
            .then_some(())?;
        let start = self.function.build(opcode, &operands![LR, count, past], body[started].loc);
        self.function.blocks[entry].insts.remove(started);
        self.function.blocks[guard].insts.splice(branch - 1..=branch, [start]);
        Some(())
    }
}
