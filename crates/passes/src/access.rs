//! One description for plain, masked and vector-predicated loads and stores.

use sieve_ir::{Inst, Intrinsic, Opcode, Size, Type, Value};

use crate::affine::Affine;
use crate::editor::Editor;
use crate::masks::{constant_lanes, is_at_most, is_full, is_within};

/// An access to consecutive memory that is neither volatile nor atomic.
#[derive(Clone)]
pub struct Access {
    pub inst: Inst,
    pub pointer: Value,
    pub address: Affine,
    pub ty: Type,
    /// What a store writes. None for a load.
    pub stored: Option<Value>,
    /// None: all lanes.
    pub mask: Option<Value>,
    pub length: Option<Value>,
}

/// Which operands of such an access are its pointer, its mask and its explicit length. Any value comes first.
pub fn shape(editor: &Editor, inst: Inst) -> Option<(usize, Option<usize>, Option<usize>)> {
    match (editor.body[inst].opcode, editor.body.intrinsic(inst)) {
        (Opcode::Load, _) if editor.body[inst].is_simple_access() => Some((0, None, None)),
        (Opcode::Store, _) if editor.body[inst].is_simple_access() => Some((1, None, None)),
        (Opcode::Call, Some(Intrinsic::MaskedLoad)) => Some((0, Some(1), None)),
        (Opcode::Call, Some(Intrinsic::MaskedStore)) => Some((1, Some(2), None)),
        (Opcode::Call, Some(Intrinsic::VpLoad)) => Some((0, Some(1), Some(2))),
        (Opcode::Call, Some(Intrinsic::VpStore)) => Some((1, Some(2), Some(3))),
        _ => None,
    }
}

impl Access {
    pub fn of(editor: &Editor, inst: Inst) -> Option<Access> {
        let (pointer, mask, length) = shape(editor, inst)?;
        let operand = |index| editor.operand(inst, index);
        let stored = (pointer == 1).then(|| operand(0));
        let ty = stored.map_or(editor.body[inst].ty, |value| editor.body.type_of(value));
        let is_whole = |length| {
            ty.is_fixed_vector()
                && editor.body.as_int(length).is_some_and(|length| length.low_u64() >= ty.lanes().into())
        };
        Some(Access {
            inst,
            pointer: operand(pointer),
            address: Affine::of(editor, operand(pointer)),
            ty,
            stored,
            mask: mask.map(operand).filter(|&mask| !is_full(editor, mask)),
            length: length.map(operand).filter(|&length| !is_whole(length)),
        })
    }

    pub fn size(&self, editor: &Editor) -> Size {
        editor.module.store_size(self.ty)
    }

    pub fn is_partial(&self) -> bool {
        self.mask.is_some() || self.length.is_some()
    }

    /// Whether its lanes are whole bytes, with no padding among or after them.
    pub fn is_whole_bytes(&self, editor: &Editor) -> bool {
        self.ty.is_scalar_or_vector() && editor.module.layout.lane_bits(self.ty).is_multiple_of(8)
    }

    /// Whether `outer`, at the same address, touches every lane that this does. Masks compare only between lanes of one
    /// size and count: narrower lanes miss bytes, and wider ones leave gaps.
    pub fn lanes_are_within(&self, editor: &Editor, outer: &Access) -> bool {
        let layout = &editor.module.layout;
        let are_alike = self.ty.is_vector()
            && self.ty.same_shape(outer.ty)
            && layout.lane_bits(self.ty) == layout.lane_bits(outer.ty);
        are_alike
            && outer.mask.is_none_or(|outer| self.mask.is_some_and(|mask| is_within(editor, mask, outer)))
            && outer.length.is_none_or(|outer| self.length.is_some_and(|length| is_at_most(editor, length, outer)))
    }

    /// The offset of each byte that it touches, if those are known when compiling.
    pub fn bytes(&self, editor: &Editor) -> Option<impl Iterator<Item = i64>> {
        let size = self.size(editor).as_fixed().filter(|&size| size <= 1024 && self.is_whole_bytes(editor))?;
        let lanes = self.mask.map_or(Some(Vec::new()), |mask| constant_lanes(editor, mask))?;
        let length = self.length.map_or(Some(u64::MAX), |length| editor.body.as_int(length)?.to_u64())?;
        let width = size / i64::from(self.ty.lanes());
        Some(
            (0..size).filter(move |byte| {
                ((byte / width) as u64) < length && lanes.get((byte / width) as usize) != Some(&false)
            }),
        )
    }
}
