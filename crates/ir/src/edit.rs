//! Changing a [`Body`] in place. Nothing here checks types or keeps phis in step with edges.

use crate::body::Links;
use crate::{AttachmentKind, Attrs, Block, BlockData, Body, Bundle, Call, Detail, Inst, InstData, Md, Span, Value};

impl Body {
    /// Adds an empty block at the end of the layout.
    #[inline]
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.order.push(block);
        block
    }

    /// The layout, to be reordered. The entry stays first.
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        &mut self.order
    }

    /// Removes the blocks that `keep` rejects, with their instructions.
    pub fn retain_blocks(&mut self, mut keep: impl FnMut(Block) -> bool) {
        let mut order = std::mem::take(&mut self.order);
        for block in order.extract_if(.., |block| !keep(*block)) {
            while let Some(inst) = self.last_inst(block) {
                self.unlink(inst);
            }
        }
        self.order = order;
    }

    /// Makes an instruction that is in no block yet.
    #[inline]
    pub fn create(&mut self, data: InstData, operands: &[Value]) -> Inst {
        self.links.push(Links::default());
        self.insts.push(InstData { operands: Span::push(&mut self.operands, operands), ..data })
    }

    /// Makes a copy of `inst`, with its metadata, that is in no block yet.
    pub fn duplicate(&mut self, inst: Inst) -> Inst {
        let mut data = self[inst];
        data.operands = data.operands.duplicate(&mut self.operands);
        data.detail = match data.detail {
            Detail::Targets(span) => Detail::Targets(span.duplicate(&mut self.targets)),
            Detail::Call(id) => {
                let mut call = self.calls[id];
                call.arg_attrs = call.arg_attrs.duplicate(&mut self.arg_attrs);
                call.targets = call.targets.duplicate(&mut self.targets);
                Detail::Call(self.calls.push(call))
            }
            detail => detail,
        };
        let attachments = self.links[inst].attachments.duplicate(&mut self.attachments);
        self.links.push(Links { attachments, offset: self.links[inst].offset, ..Links::default() });
        self.insts.push(data)
    }

    /// The detail of a branch or phi.
    #[inline]
    pub fn make_targets(&mut self, targets: &[Block]) -> Detail {
        Detail::Targets(Span::push(&mut self.targets, targets))
    }

    /// The detail of a shuffle, `extractvalue` or `insertvalue`.
    #[inline]
    pub fn make_indices(&mut self, indices: &[u32]) -> Detail {
        Detail::Indices(Span::push(&mut self.indices, indices))
    }

    /// The detail of a call that has one argument for each of `arg_attrs`.
    #[inline]
    pub fn make_call(&mut self, mut call: Call, arg_attrs: &[Attrs], bundles: &[Bundle], targets: &[Block]) -> Detail {
        call.arg_attrs = Span::push(&mut self.arg_attrs, arg_attrs);
        call.bundles = Span::push(&mut self.bundles, bundles);
        call.targets = Span::push(&mut self.targets, targets);
        Detail::Call(self.calls.push(call))
    }

    #[inline]
    fn link(&mut self, inst: Inst, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        let links = &mut self.links[inst];
        debug_assert!(links.block.is_none(), "{inst} is in a block already");
        (links.block, links.previous, links.next) = (block.into(), previous.into(), next.into());
        self.connect(block, previous, Some(inst));
        self.connect(block, Some(inst), next);
    }

    /// Makes two instructions neighbours. `None` stands for an end of the block.
    #[inline]
    fn connect(&mut self, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        match previous {
            Some(previous) => self.links[previous].next = next.into(),
            None => self.blocks[block].first = next.into(),
        }
        match next {
            Some(next) => self.links[next].previous = previous.into(),
            None => self.blocks[block].last = previous.into(),
        }
    }

    #[inline]
    pub fn append(&mut self, block: Block, inst: Inst) {
        self.link(inst, block, self.last_inst(block), None);
    }

    pub fn prepend(&mut self, block: Block, inst: Inst) {
        self.link(inst, block, None, self.first_inst(block));
    }

    pub fn insert_before(&mut self, before: Inst, inst: Inst) {
        let block = self.block_of(before).expect("the place to insert at is in a block");
        self.link(inst, block, self.previous_inst(before), Some(before));
    }

    pub fn insert_after(&mut self, after: Inst, inst: Inst) {
        let block = self.block_of(after).expect("the place to insert at is in a block");
        self.link(inst, block, Some(after), self.next_inst(after));
    }

    /// Takes `inst` out of its block, and its debug records with it. It can be placed again.
    pub fn unlink(&mut self, inst: Inst) {
        let links = &mut self.links[inst];
        if let Some(block) = links.block.take() {
            let (previous, next) = (links.previous.take(), links.next.take());
            self.connect(block, previous, next);
        }
    }

    /// Takes `inst` out of its block. Its debug records pass to the next instruction. It can be placed again.
    pub fn remove(&mut self, inst: Inst) {
        if let Some(next) = self.next_inst(inst) {
            self.move_records(inst, next);
        }
        self.unlink(inst);
    }

    /// Turns `inst` into another instruction, which keeps its place, name, location and users, but no metadata.
    pub fn replace(&mut self, inst: Inst, data: InstData, operands: &[Value]) {
        let old = self[inst];
        self[inst] = InstData { operands: old.operands, loc: old.loc, ..data };
        self.set_operands(inst, operands);
        self.links[inst].attachments = Span::default();
    }

    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Value] {
        &mut self.operands[self.insts[inst].operands.range()]
    }

    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.insts[inst].operands.assign(&mut self.operands, operands);
    }

    pub fn targets_mut(&mut self, inst: Inst) -> &mut [Block] {
        let span = self.target_span(inst);
        &mut self.targets[span.range()]
    }

    pub fn call_mut(&mut self, inst: Inst) -> Option<&mut Call> {
        if let Detail::Call(call) = self.insts[inst].detail { Some(&mut self.calls[call]) } else { None }
    }

    pub fn arg_attrs_mut(&mut self, call: Inst) -> &mut [Attrs] {
        let span = self.call(call).map_or(Span::default(), |call| call.arg_attrs);
        &mut self.arg_attrs[span.range()]
    }

    /// Adds an entry to a phi or a case to a `switch`. To build several long lists at once, collect each first.
    pub fn add_incoming(&mut self, inst: Inst, block: Block, value: Value) {
        let mut targets = self.target_span(inst);
        targets.append(&mut self.targets, block);
        self.insts[inst].detail = Detail::Targets(targets);
        self.insts[inst].operands.append(&mut self.operands, value);
    }

    /// Removes an entry of a phi or a case of a `switch`.
    pub fn remove_incoming(&mut self, inst: Inst, index: usize) {
        let mut targets = self.target_span(inst);
        targets.remove(&mut self.targets, index);
        self.insts[inst].detail = Detail::Targets(targets);
        self.insts[inst].operands.remove(&mut self.operands, index);
    }

    /// Rewrites every operand, and every value of a debug record, in one sweep. Operands of removed instructions
    /// are seen too.
    pub fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        for value in self.operands.iter_mut().chain(&mut self.debug_values) {
            *value = map(*value);
        }
    }

    /// The values of all debug records, for passes that replace values without [`Self::map_values`].
    pub fn all_debug_values_mut(&mut self) -> &mut [Value] {
        &mut self.debug_values
    }

    /// The targets of all branches and phis.
    pub fn all_targets_mut(&mut self) -> &mut [Block] {
        &mut self.targets
    }

    #[inline]
    pub fn set_attachment(&mut self, inst: Inst, kind: AttachmentKind, node: Md) {
        let span = &mut self.links[inst].attachments;
        match self.attachments[span.range()].iter_mut().find(|(old, _)| *old == kind) {
            Some(attachment) => attachment.1 = node,
            None => span.append(&mut self.attachments, (kind, node)),
        }
    }

    pub fn retain_attachments(&mut self, inst: Inst, mut keep: impl FnMut(AttachmentKind, Md) -> bool) {
        for index in (0..self.attachments(inst).len()).rev() {
            let (kind, node) = self.attachments(inst)[index];
            if !keep(kind, node) {
                self.links[inst].attachments.remove(&mut self.attachments, index);
            }
        }
    }

    #[inline]
    pub fn set_input_offset(&mut self, inst: Inst, offset: usize) {
        self.links[inst].offset = offset as u32;
    }
}
