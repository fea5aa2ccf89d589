//! Addresses as `Σ scale · value + constant + vscale · constant`, modulo the width of a pointer.
//!
//! An extension is looked through only where the arithmetic under it cannot wrap: `sext` with `nsw`, `zext` with `nuw`.

use sieve_ir::{Constant, Detail, Flags, Intrinsic, Opcode, Size, Type, Value};
use smallvec::SmallVec;

use crate::editor::Editor;

const STEPS: u32 = 24;

/// How a value becomes pointer-sized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Widening {
    None,
    Signed,
    Unsigned,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Affine {
    /// Sorted, and with no scale of zero. The base pointer is one of them.
    terms: SmallVec<[(Value, Widening, i64); 3]>,
    offset: Size,
}

fn wrapped(editor: &Editor, value: i64) -> i64 {
    let spare = 64u32.saturating_sub(editor.module.layout.pointer_bits);
    value << spare >> spare
}

impl Affine {
    pub fn of(editor: &Editor, pointer: Value) -> Affine {
        let mut affine = Affine::default();
        affine.add(editor, pointer, Widening::None, 1, &mut { STEPS });
        affine
    }

    /// How far this address is past `other`, if that is a constant.
    pub fn distance_from(&self, editor: &Editor, other: &Affine) -> Option<Size> {
        let Size { fixed, scalable } = self.offset - other.offset;
        let distance = Size { fixed: wrapped(editor, fixed), scalable: wrapped(editor, scalable) };
        // Far enough from wrapping that distances and sizes can be compared as plain numbers.
        (self.terms == other.terms && distance.fixed.unsigned_abs().max(distance.scalable.unsigned_abs()) < 1 << 24)
            .then_some(distance)
    }

    pub fn mentions(&self, value: Value) -> bool {
        self.terms.iter().any(|term| term.0 == value)
    }

    /// The same address with some of its values replaced, all at once.
    pub fn substituted(&self, editor: &Editor, replacement: impl Fn(Value) -> Value) -> Affine {
        let mut affine = Affine { terms: SmallVec::new(), offset: self.offset };
        for &(value, widening, scale) in &self.terms {
            affine.add(editor, replacement(value), widening, scale, &mut { STEPS });
        }
        affine
    }

    fn add(&mut self, editor: &Editor, value: Value, widening: Widening, scale: i64, steps: &mut u32) {
        *steps = steps.saturating_sub(1);
        if *steps > 0 && self.add_parts(editor, value, widening, scale, steps).is_some() {
            return;
        }
        match self.terms.binary_search_by_key(&(value, widening), |term| (term.0, term.1)) {
            Ok(index) => self.terms[index].2 = wrapped(editor, self.terms[index].2.wrapping_add(scale)),
            Err(index) => self.terms.insert(index, (value, widening, wrapped(editor, scale))),
        }
        self.terms.retain(|term| term.2 != 0);
    }

    /// None, with nothing changed, if the value has no parts.
    fn add_parts(
        &mut self,
        editor: &Editor,
        value: Value,
        widening: Widening,
        scale: i64,
        steps: &mut u32,
    ) -> Option<()> {
        let body = &*editor.body;
        let constant = |value| {
            body.as_int(value)
                .map(|int| if widening == Widening::Unsigned { int.low_u64() as i64 } else { int.low_i64() })
        };
        if let Some(constant) = constant(value) {
            self.offset += Size::fixed(constant.wrapping_mul(scale));
            return Some(());
        }
        if let Some(Constant::Expr(gep)) = body.constant(value) {
            let operands: SmallVec<[Value; 4]> = gep.operands.iter().map(|&operand| operand.into()).collect();
            return (gep.opcode == Opcode::Gep)
                .then(|| self.add_element(editor, gep.source, &operands, scale, steps))?;
        }
        let (inst, data) = value.as_inst().map(|inst| (inst, &body[inst]))?;
        let operand = |index| editor.operand(inst, index);
        let is_exact = match widening {
            Widening::None => true,
            Widening::Signed => data.flags.intersects(Flags::NSW | Flags::DISJOINT),
            Widening::Unsigned => data.flags.intersects(Flags::NUW | Flags::DISJOINT),
        };
        let (inner, widening, factor) = match (data.opcode, data.detail) {
            (_, Detail::Gep(source)) => return self.add_element(editor, source, &editor.operands(inst), scale, steps),
            (Opcode::Call, _) if body.intrinsic(inst) == Some(Intrinsic::Vscale) => {
                self.offset += Size::scalable(scale);
                return Some(());
            }
            (Opcode::SExt, _) if widening != Widening::Unsigned => (operand(0), Widening::Signed, 1),
            (Opcode::ZExt, _) if data.flags.contains(Flags::NNEG) => (operand(0), Widening::Signed, 1),
            (Opcode::ZExt, _) => (operand(0), Widening::Unsigned, 1),
            _ if !is_exact => return None,
            (Opcode::Or, _) if !data.flags.contains(Flags::DISJOINT) => return None,
            (Opcode::Add | Opcode::Or | Opcode::Sub, _) => {
                self.add(editor, operand(0), widening, scale, steps);
                (operand(1), widening, if data.opcode == Opcode::Sub { -1 } else { 1 })
            }
            (Opcode::Mul, _) => (operand(0), widening, constant(operand(1))?),
            (Opcode::Shl, _) => {
                (operand(0), widening, 1 << constant(operand(1)).filter(|amount| (0..63).contains(amount))?)
            }
            _ => return None,
        };
        self.add(editor, inner, widening, scale.wrapping_mul(factor), steps);
        Some(())
    }

    fn add_element(
        &mut self,
        editor: &Editor,
        source: Type,
        operands: &[Value],
        scale: i64,
        steps: &mut u32,
    ) -> Option<()> {
        let (module, body) = (editor.module, &*editor.body);
        let (mut sum, mut current) = (self.clone(), source);
        sum.add(editor, operands[0], Widening::None, scale, steps);
        for (position, &index) in operands[1..].iter().enumerate() {
            let (outer, constant) = (current, body.as_int(index).map(|index| index.low_i64()));
            let bits = body.type_of(index).int_bits().filter(|&bits| bits <= module.layout.pointer_bits)?;
            if position > 0 {
                current = module.types.member(outer, constant.unwrap_or(0) as u64)?;
            }
            match (constant, module.alloc_size(current)) {
                (Some(field), _) if position > 0 && outer.is_struct() => {
                    sum.offset += module.field_offset(outer, field as u64) * scale
                }
                (Some(index), stride) => sum.offset += stride * index * scale,
                (None, stride) => {
                    let widening = if bits < module.layout.pointer_bits { Widening::Signed } else { Widening::None };
                    sum.add(editor, index, widening, stride.as_fixed()?.wrapping_mul(scale), steps);
                }
            }
        }
        *self = sum;
        Some(())
    }
}
