//! Loads whose value is already at hand.
//!
//! A search runs backwards from the load and draws up a plan, and only a complete plan is carried out. On its way the
//! address changes: a phi in it becomes what the predecessor brings, and a select in it forks the search. So `a[best]`
//! in a search for the best element becomes a phi of values, fed by a select of values and by one load before the loop.

use hashbrown::HashMap;
use sieve_ir::{AttachmentKind, Block, Inst, InstData, Intrinsic, Opcode, Size, Value};

use crate::access::Access;
use crate::alias::{Aliases, Use, touches_memory};
use crate::editor::Editor;

const BUDGET: u32 = 300;
const MAX_MERGES: usize = 12;
const MAX_PREDECESSORS: usize = 8;
const ADDRESS_DEPTH: u32 = 6;

/// Where the value comes from at some point.
enum Source {
    /// This access, which starts this many bytes before the load.
    Access(Box<Access>, i64),
    Select(Inst, Box<[Source; 2]>),
    /// An index into the search's merges.
    Merge(usize),
    /// A new load at the end of this block.
    Reload(Block),
}

struct Merge {
    block: Block,
    place: Place,
    preds: Vec<Block>,
    sources: Vec<Source>,
}

/// The load, as it looks from some point of the search.
#[derive(Clone)]
struct Place {
    access: Access,
    has_gone_round: bool,
    /// The mask may stand for another round's value here.
    has_lost_mask: bool,
}

struct Search<'a, 'body> {
    editor: &'a Editor<'body>,
    aliases: &'a Aliases,
    merges: Vec<Merge>,
    budget: u32,
}

/// Replaces a load by values that are at hand. None if there are none.
pub fn forward(editor: &mut Editor, aliases: &Aliases, inst: Inst) -> Option<()> {
    let load = Access::of(editor, inst).filter(|load| load.stored.is_none())?;
    let place = Place { access: load.clone(), has_gone_round: false, has_lost_mask: false };
    let mut search = Search { editor, aliases, merges: Vec::new(), budget: BUDGET };
    let source = search.before(editor.body.block_of(inst)?, editor.body.previous_inst(inst), place, true)?;
    let merges = search.merges;
    let mut plan = Plan { load: &load, merges: &merges, phis: HashMap::new() };
    let mut value = plan.value(editor, &source, inst);
    if let (Some(mask), Some(Intrinsic::MaskedLoad)) = (load.mask, editor.body.intrinsic(inst)) {
        value =
            editor.insert(inst, InstData::new(Opcode::Select, load.ty), &[mask, value, editor.operand(inst, 2)]).into();
    }
    (editor.count)(if load.is_partial() { "forward_masked_load" } else { "forward_load" });
    editor.replace(inst, value);
    plan.drop_trivial_phis(editor);
    Some(())
}

impl Search<'_, '_> {
    /// The source at `cursor` and before it. None for the cursor is the start of the block.
    fn before(
        &mut self,
        mut block: Block,
        mut cursor: Option<Inst>,
        mut place: Place,
        may_merge: bool,
    ) -> Option<Source> {
        let editor = self.editor;
        loop {
            while let Some(inst) = cursor.filter(|&inst| editor.body[inst].opcode != Opcode::Phi) {
                self.budget = self.budget.checked_sub(1)?;
                cursor = editor.body.previous_inst(inst);
                if place.access.address.mentions(inst.into()) {
                    return self.fork(block, inst, &place);
                }
                let own = touches_memory(editor, inst).then(|| Access::of(editor, inst));
                if let Some((own, start)) =
                    own.as_ref().and_then(|own| Some((own.as_ref()?, supplies(editor, own.as_ref()?, &place)?)))
                {
                    return Some(Source::Access(Box::new(own.clone()), start));
                }
                let how = if place.has_gone_round { Use::WriteInOtherRound } else { Use::Write };
                if own.is_some_and(|own| self.aliases.may(editor, (inst, own.as_ref()), how, &place.access)) {
                    return None;
                }
            }
            let preds: Vec<Block> = editor.preds(block).take(MAX_PREDECESSORS + 1).collect();
            let &[pred] = &preds[..] else { return may_merge.then(|| self.merge(block, preds, place))? };
            place = self.across(pred, block, &place);
            (block, cursor) = (pred, editor.body.last_inst(pred));
        }
    }

    fn fork(&mut self, block: Block, select: Inst, place: &Place) -> Option<Source> {
        let editor = self.editor;
        let [_, yes, no] = editor.as_op(select.into(), Opcode::Select).filter(|_| !place.access.is_partial())?;
        let mut arm = |arm: Value| {
            let mut place = place.clone();
            place.access.address =
                place.access.address.substituted(editor, |value| if value == select.into() { arm } else { value });
            self.before(block, editor.body.previous_inst(select), place, false)
        };
        Some(Source::Select(select, Box::new([arm(yes)?, arm(no)?])))
    }

    /// The place as it looks from the end of `pred`.
    fn across(&self, pred: Block, block: Block, place: &Place) -> Place {
        let (editor, mut place) = (self.editor, place.clone());
        let as_phi =
            |value| editor.body.defined_by(value, Opcode::Phi).filter(|&phi| editor.body.block_of(phi) == Some(block));
        let brought = |value| as_phi(value).and_then(|phi| editor.incoming(phi, pred)).unwrap_or(value);
        place.access.address = place.access.address.substituted(editor, brought);
        if editor.goes_back(pred, block) {
            place.has_gone_round = true;
            place.has_lost_mask |= place
                .access
                .mask
                .iter()
                .chain(&place.access.length)
                .any(|&value| !editor.is_known_before(value, block));
        }
        place
    }

    fn merge(&mut self, block: Block, preds: Vec<Block>, place: Place) -> Option<Source> {
        let editor = self.editor;
        if let Some(index) = self.merges.iter().position(|merge| merge.block == block) {
            let known = &self.merges[index].place;
            // What was found for the first visit must hold for this one too.
            let is_same = known.access.address == place.access.address && known.has_lost_mask >= place.has_lost_mask;
            return (is_same
                && (known.has_gone_round >= place.has_gone_round || !has_scopes(editor, place.access.inst)))
            .then_some(Source::Merge(index));
        }
        let is_complete = preds.len() == editor.cfg.predecessors(block.as_u32()).len();
        let index = Some(self.merges.len())
            .filter(|&count| count < MAX_MERGES && (2..=MAX_PREDECESSORS).contains(&preds.len()) && is_complete)?;
        self.merges.push(Merge { block, place: place.clone(), preds: preds.clone(), sources: Vec::new() });
        let mut may_reload = index == 0 && self.is_sure_to_run(block, &place.access);
        for pred in preds {
            let merge_count = self.merges.len();
            let found = self.before(pred, editor.body.last_inst(pred), self.across(pred, block, &place), true);
            let source = found.or_else(|| {
                self.merges.truncate(merge_count);
                let is_only_way = editor.body.successors(pred).len() == 1
                    && editor.body[editor.body.terminator(pred)].opcode == Opcode::Br;
                (std::mem::take(&mut may_reload) && is_only_way && !editor.goes_back(pred, block))
                    .then_some(Source::Reload(pred))
            })?;
            self.merges[index].sources.push(source);
        }
        Some(Source::Merge(index))
    }

    /// Whether a plain load runs whenever `block` is entered, at an address that could be computed before that.
    fn is_sure_to_run(&self, block: Block, load: &Access) -> bool {
        fn can_move(editor: &Editor, block: Block, value: Value, depth: u32) -> bool {
            let Some(inst) = value.as_inst().filter(|&inst| editor.body.block_of(inst) == Some(block)) else {
                return true;
            };
            let opcode = editor.body[inst].opcode;
            let is_pure =
                opcode == Opcode::Gep || opcode.is_cast() || (opcode.is_int_binary() && !opcode.is_division());
            opcode == Opcode::Phi
                || (is_pure
                    && depth > 0
                    && editor.operands(inst).iter().all(|&operand| can_move(editor, block, operand, depth - 1)))
        }
        let editor = self.editor;
        editor.body[load.inst].opcode == Opcode::Load
            && editor.body.block_of(load.inst) == Some(block)
            && editor.body.insts(block).take_while(|&inst| inst != load.inst).all(|inst| editor.goes_on(inst))
            && can_move(editor, block, load.pointer, ADDRESS_DEPTH)
    }
}

fn has_scopes(editor: &Editor, inst: Inst) -> bool {
    editor
        .body
        .attachments(inst)
        .iter()
        .any(|(kind, _)| matches!(kind, AttachmentKind::AliasScope | AttachmentKind::NoAlias))
}

/// If `source` has every byte that the load needs, how far into it the load starts.
fn supplies(editor: &Editor, source: &Access, place: &Place) -> Option<i64> {
    let load = &place.access;
    let start = load.address.distance_from(editor, &source.address)?.as_fixed()?;
    let is_plain_bits = |access: &Access| access.is_whole_bytes(editor) && !access.ty.is_ptr_or_vector();
    let is_same_size = source.size(editor) == load.size(editor) && is_plain_bits(source) && is_plain_bits(load);
    // A loaded lane is poison as a whole if any byte of it is, so it cannot be cut into narrower ones.
    let converts = source.ty == load.ty
        || (is_same_size && (source.stored.is_some() || source.ty.lane_bits() == load.ty.lane_bits()));
    let is_field = source.stored.is_some()
        && source.ty.is_int()
        && load.ty.is_int()
        && is_plain_bits(source)
        && is_plain_bits(load);
    match source.is_partial() {
        true => start == 0 && converts && !place.has_lost_mask && load.lanes_are_within(editor, source),
        false => {
            (start == 0 && converts)
                || (is_field && start >= 0 && (Size::fixed(start) + load.size(editor)).always_le(source.size(editor)))
        }
    }
    .then_some(start)
}

struct Plan<'a> {
    load: &'a Access,
    merges: &'a [Merge],
    phis: HashMap<usize, Inst>,
}

impl Plan<'_> {
    /// The value from a source, converted just before `before`.
    fn value(&mut self, editor: &mut Editor, source: &Source, before: Inst) -> Value {
        let ty = self.load.ty;
        match source {
            Source::Access(access, start) => self.converted(editor, access, *start, before),
            Source::Select(select, arms) => {
                let [yes, no] = [&arms[0], &arms[1]].map(|arm| self.value(editor, arm, *select));
                editor.insert(*select, InstData::new(Opcode::Select, ty), &[editor.operand(*select, 0), yes, no]).into()
            }
            Source::Reload(pred) => {
                let pointer = self.moved_to(editor, self.load.pointer, *pred);
                let load = editor.insert_copy(before, self.load.inst, &[pointer]);
                editor.body.retain_attachments(load, |kind, _| kind == AttachmentKind::Tbaa);
                load.into()
            }
            Source::Merge(index) if self.phis.contains_key(index) => self.phis[index].into(),
            Source::Merge(index) => {
                let Merge { block, preds, sources, .. } = &self.merges[*index];
                let phi = editor.insert_phi(*block, ty, preds);
                self.phis.insert(*index, phi);
                let mut values: Vec<Value> = Vec::new();
                for (nth, (&pred, source)) in preds.iter().zip(sources).enumerate() {
                    // Two edges from one block must bring one value.
                    let earlier = preds[..nth].iter().position(|&other| other == pred).map(|first| values[first]);
                    values.push(earlier.unwrap_or_else(|| self.value(editor, source, editor.body.terminator(pred))));
                }
                editor.set_operands(phi, &values);
                phi.into()
            }
        }
    }

    fn converted(&self, editor: &mut Editor, source: &Access, start: i64, before: Inst) -> Value {
        if source.stored.is_none() && editor.body.attachment(source.inst, AttachmentKind::NoUndef).is_none() {
            // These would make the value poison for users that made no such promise.
            editor.body.retain_attachments(source.inst, |kind, _| {
                !matches!(kind, AttachmentKind::Range | AttachmentKind::NonNull | AttachmentKind::Align)
            });
        }
        let (value, ty) = (source.stored.unwrap_or(source.inst.into()), self.load.ty);
        if source.ty == ty {
            return value;
        }
        let spare = source.size(editor) - self.load.size(editor);
        if spare.is_zero() {
            return editor.insert(before, InstData::new(Opcode::Bitcast, ty), &[value]).into();
        }
        let amount = editor
            .body
            .consts
            .int(source.ty, 8 * if editor.module.layout.big_endian { spare.fixed - start } else { start });
        let shifted = editor.insert(before, InstData::new(Opcode::LShr, source.ty), &[value, amount.into()]);
        editor.insert(before, InstData::new(Opcode::Trunc, ty), &[shifted.into()]).into()
    }

    /// A value of the load's block, computed at the end of `pred`.
    fn moved_to(&self, editor: &mut Editor, value: Value, pred: Block) -> Value {
        let Some(inst) =
            value.as_inst().filter(|&inst| editor.body.block_of(inst) == editor.body.block_of(self.load.inst))
        else {
            return value;
        };
        if editor.body[inst].opcode == Opcode::Phi {
            return editor.incoming(inst, pred).unwrap_or(value);
        }
        let operands: Vec<Value> =
            editor.operands(inst).iter().map(|&operand| self.moved_to(editor, operand, pred)).collect();
        editor.insert_copy(editor.body.terminator(pred), inst, &operands).into()
    }

    fn drop_trivial_phis(&self, editor: &mut Editor) {
        for phi in (0..self.merges.len()).rev().filter_map(|index| self.phis.get(&index).copied()) {
            if let Some(value) = editor.is_placed(phi).then(|| crate::simplify::simplified(editor, phi)).flatten() {
                editor.replace(phi, value);
            }
        }
    }
}
