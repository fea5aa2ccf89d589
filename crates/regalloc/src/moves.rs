//! Parallel moves: every source is read before any destination is written.
//!
//! A move is ready when nothing still reads its destination. When none is, the rest form cycles, and one source is
//! set aside in a free register, or failing that in a slot. A move from memory to memory needs a register, and borrows
//! one if it must.

use cranelift_entity::EntityRef;
use sieve_ir::Loc;
use sieve_isa::{Opcode, PhysReg, RegSet, Slot, VReg};
use sieve_machine::{Function, Inst};
use smallvec::SmallVec;

use crate::Analysis;
use crate::registers::outside;
use crate::stack::{build_reload, build_spill, new_slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Reg(PhysReg),
    Slot(Slot),
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub value: VReg,
    /// None: the value is made again.
    pub from: Option<Place>,
    pub to: Place,
}

/// Where moves are to be made.
pub struct Site<'a> {
    pub function: &'a mut Function,
    pub analysis: &'a Analysis,
    pub code: &'a mut Vec<Inst>,
    pub loc: Loc,
    /// The units that hold something afterwards.
    pub live_after: RegSet,
    /// The units that cost nothing more to write.
    pub paid: RegSet,
}

/// A register unit or a slot. Both fields are clear between uses of the resolver.
#[derive(Clone, Copy, Default)]
struct Cell {
    readers: u32,
    writer: Option<u32>,
}

const UNITS: usize = 128;

#[derive(Default)]
pub struct Resolver {
    pub moves: Vec<Move>,
    /// Whether any value has been made again, so that its first definition may be dead.
    pub has_remade: bool,
    cells: Vec<Cell>,
    is_done: Vec<bool>,
    /// Ready moves to slots, then to registers. The first kind goes first, as it frees registers.
    ready: [Vec<u32>; 2],
    /// The destination registers that are not yet written.
    unwritten: RegSet,
    /// What the registers hold, in case one must be borrowed.
    contents: Vec<(VReg, PhysReg)>,
    temporaries: Vec<Slot>,
}

impl Resolver {
    pub fn reset(&mut self) {
        self.moves.clear();
        self.temporaries.clear();
        self.has_remade = false;
    }

    /// Emits and forgets the moves. `before` says what the registers hold; moves from memory to memory need it.
    pub fn resolve(&mut self, site: &mut Site, before: impl Iterator<Item = (VReg, PhysReg)>) {
        if let [Move { value, from, to: Place::Reg(to) }] = self.moves[..] {
            self.fill(site, value, from, to);
            self.moves.clear();
            return;
        }
        self.contents.clear();
        if self.moves.iter().any(|step| matches!(step.to, Place::Slot(_))) {
            self.contents.extend(before);
        }
        self.cells.resize(self.cells.len().max(UNITS + site.function.frame.slots.len()), Cell::default());
        crate::refill(&mut self.is_done, self.moves.len(), false);
        for (index, step) in self.moves.iter().enumerate() {
            let width = site.analysis.values[step.value].width;
            self.cells[cells(step.from, width)].iter_mut().for_each(|cell| cell.readers += 1);
            self.cells[cells(Some(step.to), width)].iter_mut().for_each(|cell| cell.writer = Some(index as u32));
            if let Place::Reg(reg) = step.to {
                self.unwritten |= RegSet::run(reg, width);
            }
        }
        for index in (0..self.moves.len()).rev() {
            self.offer(index as u32, site);
        }
        self.emit_ready(site);
        for index in 0..self.moves.len() {
            let step = self.moves[index];
            let source = cells(step.from, site.analysis.values[step.value].width);
            if !self.is_done[index] && self.cells[source].iter().any(|cell| cell.writer.is_some()) {
                self.set_aside(index, site);
                self.emit_ready(site);
            }
        }
        debug_assert!(self.is_done.iter().all(|&done| done));
        self.moves.clear();
    }

    /// Queues a move if nothing reads its destination any more.
    fn offer(&mut self, index: u32, site: &Site) {
        let step = self.moves[index as usize];
        let destination = cells(Some(step.to), site.analysis.values[step.value].width);
        if self.cells[destination].iter().all(|cell| cell.readers == 0) {
            self.ready[usize::from(matches!(step.to, Place::Reg(_)))].push(index);
        }
    }

    fn emit_ready(&mut self, site: &mut Site) {
        while let Some(index) = self.ready[0].pop().or_else(|| self.ready[1].pop()) {
            if std::mem::replace(&mut self.is_done[index as usize], true) {
                continue;
            }
            let step = self.moves[index as usize];
            let width = site.analysis.values[step.value].width;
            self.emit(step, site);
            self.cells[cells(Some(step.to), width)].iter_mut().for_each(|cell| cell.writer = None);
            if let Place::Reg(reg) = step.to {
                self.unwritten -= RegSet::run(reg, width);
            }
            self.stop_reading(step, site);
        }
    }

    fn stop_reading(&mut self, step: Move, site: &Site) {
        for cell in cells(step.from, site.analysis.values[step.value].width) {
            self.cells[cell].readers -= 1;
            if let Cell { readers: 0, writer: Some(writer) } = self.cells[cell] {
                self.offer(writer, site);
            }
        }
    }

    /// Breaks a cycle by moving the source of one of its moves out of the way.
    fn set_aside(&mut self, index: usize, site: &mut Site) {
        let step = self.moves[index];
        let aside = match self.free_register(step.value, site.live_after, site) {
            Some(reg) => Place::Reg(reg),
            None => Place::Slot(self.temporary(step.value, site)),
        };
        self.cells[cells(Some(aside), site.analysis.values[step.value].width)]
            .iter_mut()
            .for_each(|cell| cell.readers += 1);
        self.emit(Move { to: aside, ..step }, site);
        self.moves[index].from = Some(aside);
        self.stop_reading(step, site);
    }

    fn free_register(&self, value: VReg, busy: RegSet, site: &Site) -> Option<PhysReg> {
        let (file, info) = (&site.analysis.file, &site.analysis.values[value]);
        let read = (0..UNITS).filter(|&unit| self.cells[unit].readers > 0);
        let busy = read.fold(busy, |busy, unit| busy | RegSet::of(PhysReg(unit as u8)));
        file.cheapest(file.members(info.class) & outside(busy, info.width), info.width, site.paid)
    }

    /// A slot for the value that no pending move reads.
    fn temporary(&mut self, value: VReg, site: &mut Site) -> Slot {
        let class = site.analysis.file.info(site.analysis.values[value].class);
        let known = self.temporaries.iter().copied().find(|&slot| {
            let data = &site.function.frame.slots[slot];
            let fits = data.size == class.spill_size && data.align_log2 >= class.spill_align_log2;
            fits && self.cells[UNITS + slot.index()].readers == 0
        });
        known.unwrap_or_else(|| {
            let slot = new_slot(site.function, class);
            self.cells.resize(self.cells.len().max(UNITS + slot.index() + 1), Cell::default());
            self.temporaries.push(slot);
            slot
        })
    }

    fn emit(&mut self, step: Move, site: &mut Site) {
        let (values, value) = (&site.analysis.values, step.value);
        match (step.from, step.to) {
            (from, Place::Reg(to)) => {
                self.fill(site, value, from, to);
                self.contents.retain(|&(held, reg)| !values[held].units(reg).overlaps(values[value].units(to)));
                self.contents.push((value, to));
            }
            (Some(Place::Reg(from)), Place::Slot(to)) => site.store(value, from, to),
            (from, Place::Slot(to)) => match self.free_register(value, site.live_after - self.unwritten, site) {
                Some(reg) => {
                    self.fill(site, value, from, reg);
                    site.store(value, reg, to);
                }
                None => self.through_borrowed_register(value, from, to, site),
            },
        }
    }

    fn through_borrowed_register(&mut self, value: VReg, from: Option<Place>, to: Slot, site: &mut Site) {
        let values = &site.analysis.values;
        let borrowed = site.analysis.file.members(values[value].class).first().expect("a class has a register");
        let mut saved = SmallVec::<[(VReg, PhysReg, Slot); 4]>::new();
        for index in 0..self.contents.len() {
            let (held, reg) = self.contents[index];
            if values[held].units(reg).overlaps(values[value].units(borrowed)) {
                let slot = self.temporary(held, site);
                self.cells[UNITS + slot.index()].readers += 1;
                site.store(held, reg, slot);
                saved.push((held, reg, slot));
            }
        }
        self.fill(site, value, from, borrowed);
        site.store(value, borrowed, to);
        for (held, reg, slot) in saved {
            self.cells[UNITS + slot.index()].readers -= 1;
            self.fill(site, held, Some(Place::Slot(slot)), reg);
        }
    }

    fn fill(&mut self, site: &mut Site, value: VReg, from: Option<Place>, to: PhysReg) {
        let function = &mut *site.function;
        let inst = match from {
            Some(Place::Reg(from)) => {
                let operands = [function.write(value).at(to).into(), function.read(value).at(from).into()];
                function.build(Opcode::COPY, &operands, site.loc)
            }
            Some(Place::Slot(slot)) => build_reload(function, value, to, slot, site.loc),
            None => {
                self.has_remade = true;
                let mut inst = function.duplicate(&site.analysis.values.recipe(value));
                inst.loc = site.loc;
                let registers = function.operands_mut(&inst).iter_mut().filter_map(|operand| operand.as_reg_mut());
                registers.filter(|reg| reg.value.is_some()).for_each(|reg| reg.reg = Some(to));
                let input = function.uses(&inst).next();
                if let Some(input) = input {
                    self.fill(site, input, None, to);
                }
                inst
            }
        };
        site.code.push(inst);
    }
}

impl Site<'_> {
    fn store(&mut self, value: VReg, from: PhysReg, to: Slot) {
        self.code.push(build_spill(self.function, value, from, to, self.loc));
    }
}

fn cells(place: Option<Place>, width: u8) -> std::ops::Range<usize> {
    match place {
        Some(Place::Reg(reg)) => reg.index()..reg.index() + usize::from(width),
        Some(Place::Slot(slot)) => UNITS + slot.index()..UNITS + slot.index() + 1,
        None => 0..0,
    }
}
