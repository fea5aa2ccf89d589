//! The code of one function, and the questions that it answers. `edit.rs` changes it.
//!
//! Each block's instructions form a linked list. Ids are never reused: a removed instruction or block keeps its slot
//! until the body is cleared. Everything of variable length is a [`Span`] of a pool, so nothing is allocated for one
//! instruction.

use std::any::Any;
use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::cfg::Graph;
use crate::{
    ApInt, AttachmentKind, Attrs, Block, Bundle, Call, CallId, Callee, ConstPool, Constant, DebugRecord, Detail,
    Global, Inst, InstData, Intrinsic, Location, Md, Opcode, RecordId, Span, Type, Value, ValueKind,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockData {
    pub(crate) first: PackedOption<Inst>,
    pub(crate) last: PackedOption<Inst>,
    /// A `blockaddress` names this block, so it needs a label.
    pub address_taken: bool,
}

/// The parts of an instruction that most passes do not look at.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Links {
    pub block: PackedOption<Block>,
    pub previous: PackedOption<Inst>,
    pub next: PackedOption<Inst>,
    pub last_record: PackedOption<RecordId>,
    pub attachments: Span,
    /// The byte of the input that the instruction came from, or 0.
    pub offset: u32,
}

/// The names of a body's values and blocks. An unnamed one has the empty name.
#[derive(Clone, Debug, Default)]
pub struct LocalNames {
    bytes: Vec<u8>,
    values: SecondaryMap<Value, Span>,
    blocks: SecondaryMap<Block, Span>,
}

impl LocalNames {
    pub fn value(&self, value: Value) -> &[u8] {
        &self.bytes[self.values[value].range()]
    }

    pub fn block(&self, block: Block) -> &[u8] {
        &self.bytes[self.blocks[block].range()]
    }

    /// Names need not be unique: the printer makes them so.
    pub fn set_value(&mut self, value: Value, name: &[u8]) {
        self.values[value] = Span::push(&mut self.bytes, name);
    }

    pub fn set_block(&mut self, block: Block, name: &[u8]) {
        self.blocks[block] = Span::push(&mut self.bytes, name);
    }

    pub fn copy_value(&mut self, from: Value, to: Value) {
        self.values[to] = self.values[from];
    }
}

/// The buffers that a reader keeps between the bodies that it reads into one `Body`. A clone starts without them.
#[derive(Default)]
pub(crate) struct Scratch(Option<Box<dyn Any + Send + Sync>>);

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self(None)
    }
}

/// `body[inst]` is an [`InstData`] and `body[block]` a [`BlockData`].
#[derive(Clone, Default)]
pub struct Body {
    /// The type of each argument.
    pub params: Vec<Type>,
    /// The constants that the instructions use, globals included.
    pub consts: ConstPool,
    /// Empty unless the module was read with names.
    pub names: LocalNames,
    /// The metadata of the function's definition, such as its `DISubprogram`.
    pub function_attachments: Vec<(AttachmentKind, Md)>,
    pub(crate) order: Vec<Block>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    pub(crate) insts: PrimaryMap<Inst, InstData>,
    pub(crate) links: PrimaryMap<Inst, Links>,
    pub(crate) operands: Vec<Value>,
    pub(crate) targets: Vec<Block>,
    pub(crate) indices: Vec<u32>,
    pub(crate) calls: PrimaryMap<CallId, Call>,
    pub(crate) arg_attrs: Vec<Attrs>,
    pub(crate) bundles: Vec<Bundle>,
    pub(crate) attachments: Vec<(AttachmentKind, Md)>,
    pub(crate) locations: Vec<Location>,
    pub(crate) records: PrimaryMap<RecordId, DebugRecord>,
    pub(crate) debug_values: Vec<Value>,
    pub(crate) expressions: Vec<u64>,
    scratch: Scratch,
}

impl Body {
    /// Empties the body and keeps its memory.
    pub fn clear(&mut self) {
        self.params.clear();
        self.consts.clear();
        self.names.bytes.clear();
        self.names.values.clear();
        self.names.blocks.clear();
        self.function_attachments.clear();
        self.order.clear();
        self.blocks.clear();
        self.insts.clear();
        self.links.clear();
        self.operands.clear();
        self.targets.clear();
        self.indices.clear();
        self.calls.clear();
        self.arg_attrs.clear();
        self.bundles.clear();
        self.attachments.clear();
        self.locations.clear();
        self.records.clear();
        self.debug_values.clear();
        self.expressions.clear();
    }

    /// Lends a reader the buffers that it used for the last body, or new ones.
    pub fn with_scratch<S: Default + Any + Send + Sync, R>(&mut self, read: impl FnOnce(&mut Self, &mut S) -> R) -> R {
        let mut scratch: Box<S> = self.scratch.0.take().and_then(|any| any.downcast().ok()).unwrap_or_default();
        let result = read(self, &mut scratch);
        self.scratch.0 = Some(scratch);
        result
    }

    #[inline]
    pub fn entry(&self) -> Block {
        self.order[0]
    }

    /// The blocks in layout order, entry first.
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.order
    }

    /// Every [`Block`] index is below this.
    #[inline]
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    /// Every [`Inst`] index is below this.
    #[inline]
    pub fn inst_bound(&self) -> usize {
        self.insts.len()
    }

    /// Every [`Value`] index is below this.
    #[inline]
    pub fn value_bound(&self) -> usize {
        self.insts.len().max(self.consts.len()).max(self.params.len()) << Value::TAG_BITS
    }

    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    #[inline]
    pub fn insts_backwards(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(self.last_inst(block), |&inst| self.previous_inst(inst))
    }

    /// The instructions of every block, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.order.iter().flat_map(|&block| self.insts(block))
    }

    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.insts(block).take_while(|&inst| self[inst].opcode == Opcode::Phi)
    }

    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.expand()
    }

    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.expand()
    }

    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.links[inst].next.expand()
    }

    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.links[inst].previous.expand()
    }

    /// `None` for an instruction that has been removed or not yet placed.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Option<Block> {
        self.links[inst].block.expand()
    }

    /// The last instruction of a finished block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.last_inst(block).expect("a finished block ends in a terminator")
    }

    /// One entry for each edge; empty for an unfinished block.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.last_inst(block).filter(|&last| self[last].opcode.is_terminator()).map_or(&[], |last| self.targets(last))
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self.insts[inst].operands.range()]
    }

    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        self.operands(inst)[index]
    }

    #[inline]
    pub(crate) fn target_span(&self, inst: Inst) -> Span {
        match self.insts[inst].detail {
            Detail::Targets(span) => span,
            Detail::Call(call) => self.calls[call].targets,
            _ => Span::default(),
        }
    }

    /// A terminator's successors, or the predecessor for each operand of a phi.
    #[inline]
    pub fn targets(&self, inst: Inst) -> &[Block] {
        &self.targets[self.target_span(inst).range()]
    }

    /// Each predecessor of a phi, with its value.
    #[inline]
    pub fn incoming(&self, phi: Inst) -> impl Iterator<Item = (Block, Value)> + Clone {
        self.targets(phi).iter().copied().zip(self.operands(phi).iter().copied())
    }

    /// Each case of a `switch` but the default.
    pub fn cases(&self, switch: Inst) -> impl Iterator<Item = (&ApInt, Block)> {
        let cases = self.incoming(switch).skip(1);
        cases.map(|(block, value)| (self.as_int(value).expect("a case is an integer constant"), block))
    }

    /// A shuffle's mask, or the path of an `extractvalue` or `insertvalue`.
    #[inline]
    pub fn indices(&self, inst: Inst) -> &[u32] {
        if let Detail::Indices(span) = self.insts[inst].detail { &self.indices[span.range()] } else { &[] }
    }

    /// `Some` for a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn call(&self, inst: Inst) -> Option<&Call> {
        if let Detail::Call(call) = self.insts[inst].detail { Some(&self.calls[call]) } else { None }
    }

    /// Every call that the body has held, removed ones too: a quick way to see what it might need.
    pub fn all_calls(&self) -> impl Iterator<Item = &Call> {
        self.calls.values()
    }

    /// The intrinsic that `inst` calls, if any.
    #[inline]
    pub fn intrinsic(&self, inst: Inst) -> Option<Intrinsic> {
        if let Callee::Intrinsic(intrinsic) = self.call(inst)?.callee { Some(intrinsic) } else { None }
    }

    /// A call's arguments.
    #[inline]
    pub fn args(&self, call: Inst) -> &[Value] {
        &self.operands(call)[..self.call(call).map_or(0, Call::arg_count)]
    }

    /// The call site's attributes for each argument. [`Module::arg_attrs`](crate::Module::arg_attrs) adds the callee's.
    #[inline]
    pub fn arg_attrs(&self, call: Inst) -> &[Attrs] {
        self.call(call).map_or(&[], |call| &self.arg_attrs[call.arg_attrs.range()])
    }

    /// The address that an indirect call goes to.
    pub fn indirect_callee(&self, call: Inst) -> Option<Value> {
        self.operands(call).last().copied().filter(|_| self.call(call).is_some_and(|c| c.callee == Callee::Indirect))
    }

    /// Each operand bundle of a call, with its operands.
    pub fn bundles(&self, call: Inst) -> impl Iterator<Item = (Bundle, &[Value])> {
        let bundles = self.call(call).map_or(&[][..], |call| &self.bundles[call.bundles.range()]);
        let mut rest = &self.operands(call)[self.args(call).len()..];
        bundles.iter().map_while(move |&bundle| Some((bundle, rest.split_off(..bundle.len as usize)?)))
    }

    /// An instruction's metadata, without `!dbg`, which is its [`InstData::loc`].
    #[inline]
    pub fn attachments(&self, inst: Inst) -> &[(AttachmentKind, Md)] {
        &self.attachments[self.links[inst].attachments.range()]
    }

    #[inline]
    pub fn attachment(&self, inst: Inst, kind: AttachmentKind) -> Option<Md> {
        kind.find_in(self.attachments(inst))
    }

    /// The function's `DISubprogram`.
    pub fn subprogram(&self) -> Option<Md> {
        AttachmentKind::Dbg.find_in(&self.function_attachments)
    }

    /// The byte of the input that `inst` came from, for [`Error::at`](crate::Error::at).
    pub fn input_offset(&self, inst: Inst) -> Option<usize> {
        Some(self.links[inst].offset as usize).filter(|&offset| offset != 0)
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst].ty,
            ValueKind::Arg(index) => self.params[index as usize],
            ValueKind::Const(constant) => self.consts.type_of(constant),
        }
    }

    /// `None` for a value that the body does not hold.
    #[inline]
    pub fn try_type_of(&self, value: Value) -> Option<Type> {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts.get(inst).map(|data| data.ty),
            ValueKind::Arg(index) => self.params.get(index as usize).copied(),
            ValueKind::Const(id) => ((id.as_u32() as usize) < self.consts.len()).then(|| self.consts.type_of(id)),
        }
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant<'_>> {
        Some(self.consts.get(value.as_const()?))
    }

    /// A scalar integer constant.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<&ApInt> {
        self.consts.as_int(value.as_const()?)
    }

    /// An integer constant, or the one in every lane of a constant vector.
    #[inline]
    pub fn as_splat_int(&self, value: Value) -> Option<ApInt> {
        self.consts.as_splat_int(value.as_const()?)
    }

    pub fn as_global(&self, value: Value) -> Option<Global> {
        if let Constant::Global(global) = self.constant(value)? { Some(global) } else { None }
    }

    /// The instruction that gives `value`, if it has this opcode.
    #[inline]
    pub fn defined_by(&self, value: Value, opcode: Opcode) -> Option<Inst> {
        value.as_inst().filter(|&inst| self[inst].opcode == opcode)
    }
}

impl Index<Inst> for Body {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl IndexMut<Inst> for Body {
    #[inline]
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}

impl Index<Block> for Body {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Body {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

impl Graph for Body {
    fn node_count(&self) -> usize {
        self.block_bound()
    }

    fn entry(&self) -> u32 {
        Body::entry(self).as_u32()
    }

    fn successors(&self, node: u32) -> impl Iterator<Item = u32> {
        Body::successors(self, Block::from_u32(node)).iter().map(|block| block.as_u32())
    }
}
