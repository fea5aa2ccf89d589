//! Rewrites of one instruction in the light of its operands. Each gives a value that is at least as defined.

use sieve_ir::{
    Access, Align, ApInt, AttachmentKind, Detail, Flags, Inst, InstData, IntPredicate, Intrinsic, MdNode, MdValue,
    Opcode, Value,
};

use crate::editor::Editor;
use crate::masks::{as_and, as_not, as_or};
use crate::simplify::{evaluate, simplified};

const ROUNDS: usize = 4;
/// How far back a masked load's position is compared with a value's.
const ORDER_BUDGET: usize = 256;

/// Gives the value that replaces the instruction, which may be the instruction itself if it changed in place.
type Rule = fn(&mut Editor, Inst) -> Option<Value>;

macro_rules! rules {
    ($($rule:ident),*) => { &[$((stringify!($rule), $rule as Rule)),*] };
}

fn rules(opcode: Opcode) -> &'static [(&'static str, Rule)] {
    match opcode {
        Opcode::Add | Opcode::And | Opcode::Or => rules![put_constant_last, join_constants],
        Opcode::Xor => rules![put_constant_last, join_constants, invert_compare],
        Opcode::Mul => rules![put_constant_last, join_constants, use_shift_or_mask],
        Opcode::UDiv | Opcode::URem => rules![use_shift_or_mask],
        Opcode::Sub => rules![add_opposite_constant],
        Opcode::ICmp => rules![put_constant_last, compare_before_extension],
        Opcode::ZExt | Opcode::SExt | Opcode::Trunc => rules![join_casts],
        Opcode::Select => {
            rules![unnest_guarded_select, select_into_pass_through, drop_decided_select, swap_arms_of_not]
        }
        Opcode::Call => rules![unmask_full_access],
        _ => &[],
    }
}

pub fn run(editor: &mut Editor) {
    for _ in 0..ROUNDS {
        let mut has_changed = false;
        for inst in editor.in_order() {
            has_changed |= editor.is_placed(inst) && visit(editor, inst).is_some();
        }
        if !has_changed {
            break;
        }
    }
}

fn visit(editor: &mut Editor, inst: Inst) -> Option<()> {
    if editor.is_dead(inst) {
        editor.remove(inst);
        return Some(());
    }
    let value = simplified(editor, inst).or_else(|| {
        rules(editor.body[inst].opcode)
            .iter()
            .find_map(|&(name, rule)| rule(editor, inst).inspect(|_| (editor.count)(name)))
    })?;
    if value != inst.into() {
        editor.replace(inst, value);
    }
    Some(())
}

/// Turns `inst` into another operation of the same type, without flags.
fn rewrite(editor: &mut Editor, inst: Inst, opcode: Opcode, detail: Detail, operands: &[Value]) -> Option<Value> {
    editor.set_operands(inst, operands);
    let data = &mut editor.body[inst];
    (data.opcode, data.detail, data.flags) = (opcode, detail, Flags::empty());
    Some(inst.into())
}

fn with_constant(editor: &mut Editor, inst: Inst, opcode: Opcode, value: Value, constant: &ApInt) -> Option<Value> {
    let constant = editor.int(editor.body[inst].ty, constant);
    rewrite(editor, inst, opcode, Detail::None, &[value, constant])
}

/// `op c, x` → `op x, c`.
fn put_constant_last(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let [left, right] = [0, 1].map(|index| editor.operand(inst, index));
    (left.is_const() && !right.is_const()).then(|| {
        editor.set_operands(inst, &[right, left]);
        if let Detail::ICmp(predicate) = &mut editor.body[inst].detail {
            *predicate = predicate.swapped();
        }
        inst.into()
    })
}

/// `op (op x, c1), c2` → `op x, (op c1, c2)`.
fn join_constants(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let (opcode, inner) = (editor.body[inst].opcode, editor.operand(inst, 0));
    let [value, first] = editor.as_op(inner, opcode).filter(|_| editor.has_one_use(inner))?;
    let joined =
        evaluate(opcode, &editor.body.as_splat_int(first)?, &editor.body.as_splat_int(editor.operand(inst, 1))?)?;
    with_constant(editor, inst, opcode, value, &joined)
}

/// `sub x, c` → `add x, -c`.
fn add_opposite_constant(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let constant = editor.body.as_splat_int(editor.operand(inst, 1))?;
    let keeps_sign = editor.body[inst].flags.contains(Flags::NSW) && !constant.is_signed_min();
    let sum = with_constant(editor, inst, Opcode::Add, editor.operand(inst, 0), &constant.neg());
    editor.body[inst].flags.set(Flags::NSW, keeps_sign);
    sum
}

/// A multiplication, unsigned division or remainder by a power of two → a shift or a mask.
fn use_shift_or_mask(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let (value, constant, flags) =
        (editor.operand(inst, 0), editor.body.as_splat_int(editor.operand(inst, 1))?, editor.body[inst].flags);
    let (bits, exponent) = (constant.bits(), constant.exact_log2()?);
    let (opcode, operand, kept) = match editor.body[inst].opcode {
        Opcode::Mul => (
            Opcode::Shl,
            ApInt::from_u64(bits, exponent.into()),
            if exponent + 1 < bits { Flags::NO_WRAP } else { Flags::NUW },
        ),
        Opcode::UDiv => (Opcode::LShr, ApInt::from_u64(bits, exponent.into()), Flags::EXACT),
        _ => (Opcode::And, ApInt::low_mask(bits, exponent), Flags::empty()),
    };
    let result = with_constant(editor, inst, opcode, value, &operand);
    editor.body[inst].flags = flags & kept;
    result
}

/// `not (cmp a, b)` → the opposite comparison.
fn invert_compare(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let compare = as_not(editor, inst.into()).filter(|&compare| editor.has_one_use(compare))?.as_inst()?;
    let detail = match editor.body[compare].detail {
        Detail::ICmp(predicate) => Detail::ICmp(predicate.inverse()),
        Detail::FCmp(predicate) => Detail::FCmp(predicate.inverse()),
        _ => return None,
    };
    // Debug records still mean the old comparison, so the new one is an instruction of its own.
    let opposite = editor.insert_copy(inst, compare, &editor.operands(compare));
    editor.body[opposite].detail = detail;
    Some(opposite.into())
}

/// `icmp (ext a), (ext b)` → `icmp a, b`, also with a constant that fits.
fn compare_before_extension(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let ([left, right], predicate) =
        ([0, 1].map(|index| editor.operand(inst, index)), editor.body[inst].int_predicate()?);
    let (opcode, [narrow]) =
        [Opcode::ZExt, Opcode::SExt].into_iter().find_map(|opcode| Some((opcode, editor.as_op(left, opcode)?)))?;
    let ty = editor.body.type_of(narrow);
    let other = match (editor.as_op(right, opcode), editor.body.as_splat_int(right)) {
        (Some([other]), _) if editor.body.type_of(other) == ty => other,
        (_, Some(int))
            if (if opcode == Opcode::ZExt { int.active_bits() } else { int.significant_bits() }) <= ty.lane_bits() =>
        {
            editor.int(ty, &int.trunc(ty.lane_bits()))
        }
        _ => return None,
    };
    if ty.is_bool_or_vector() && predicate == IntPredicate::Ne && editor.is_zero(other) {
        return Some(narrow);
    }
    rewrite(
        editor,
        inst,
        Opcode::ICmp,
        Detail::ICmp(if opcode == Opcode::ZExt { predicate.to_unsigned() } else { predicate }),
        &[narrow, other],
    )
}

/// Two extensions or truncations in a row → one.
fn join_casts(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let inner = editor.operand(inst, 0).as_inst().filter(|&inner| editor.body[inner].opcode.is_cast())?;
    let (source, ty) = (editor.operand(inner, 0), editor.body[inst].ty);
    let opcode = match (editor.body[inner].opcode, editor.body[inst].opcode) {
        (Opcode::ZExt | Opcode::SExt | Opcode::Trunc, Opcode::Trunc)
            if editor.body.type_of(source).lane_bits() > ty.lane_bits() =>
        {
            Opcode::Trunc
        }
        (first @ Opcode::ZExt, _) | (first @ Opcode::SExt, Opcode::SExt | Opcode::Trunc) => first,
        _ => return None,
    };
    rewrite(editor, inst, opcode, Detail::None, &[source])
}

/// `select (!a || b), (select (a && b), t, f), x` → `select a, (select b, t, x), f`.
fn unnest_guarded_select(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let [guard, inner, otherwise] = editor.as_op(inst.into(), Opcode::Select)?;
    let [both, yes, no] =
        editor.as_op(inner, Opcode::Select).filter(|_| editor.has_one_use(guard) || editor.has_one_use(inner))?;
    let [one, other] = as_and(editor, both).filter(|_| editor.body.type_of(both) == editor.body.type_of(guard))?;
    let implies = |[a, b]: [Value; 2]| {
        let as_select = editor
            .as_op(guard, Opcode::Select)
            .is_some_and(|[own, then, rest]| [own, then] == [a, b] && editor.is_all_ones(rest));
        as_select
            || as_or(editor, guard).is_some_and(|[left, right]| {
                [[left, right], [right, left]].iter().any(|&[not, own]| own == b && as_not(editor, not) == Some(a))
            })
    };
    let [a, b] = [[one, other], [other, one]].into_iter().find(|&pair| implies(pair))?;
    let nested = editor.insert(inst, InstData::new(Opcode::Select, editor.body[inst].ty), &[b, yes, otherwise]);
    editor.set_operands(inst, &[a, nested.into(), no]);
    // The old weights are those of other conditions.
    editor.body.retain_attachments(inst, |kind, _| kind != AttachmentKind::Prof);
    if AttachmentKind::Prof.find_in(&editor.body.function_attachments).is_some() {
        let unknown = editor
            .module
            .metadata
            .add(MdNode::tuple(["unknown", "instcombine"].map(|text| MdValue::String(text.as_bytes().into()))));
        [inst, nested].into_iter().for_each(|select| editor.body.set_attachment(select, AttachmentKind::Prof, unknown));
    }
    Some(inst.into())
}

/// `select mask, (masked.load p, mask, _), x` → `masked.load p, mask, x`. The load stays where it is.
fn select_into_pass_through(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let [mask, loaded, otherwise] = editor.as_op(inst.into(), Opcode::Select)?;
    let load = loaded.as_inst().filter(|&load| {
        editor.body.intrinsic(load) == Some(Intrinsic::MaskedLoad) && editor.body[load].opcode == Opcode::Call
    })?;
    let earlier = std::iter::successors(editor.body.previous_inst(load), |&inst| editor.body.previous_inst(inst));
    let is_invoke = editor.body.defined_by(otherwise, Opcode::Invoke).is_some();
    let dominates = (editor.is_known_before(otherwise, editor.body.block_of(load)?) && !is_invoke)
        || earlier.take(ORDER_BUDGET).any(|inst| otherwise == inst.into());
    // Flags or attributes of the load would apply to the new lanes too.
    let is_plain = editor.body[load].flags.is_empty()
        && editor.body.call(load)?.result_attrs == sieve_ir::Attrs::NONE
        && editor.body.attachment(load, AttachmentKind::Range).is_none();
    (editor.operand(load, 1) == mask && editor.has_one_use(loaded) && dominates && is_plain).then(|| {
        editor.body.arg_attrs_mut(load)[2] = sieve_ir::Attrs::NONE;
        editor.set_operands(load, &[editor.operand(load, 0), mask, otherwise]);
        loaded
    })
}

/// A select in an arm of another on the same condition → the arm that it must take.
fn drop_decided_select(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let mut operands = editor.as_op::<3>(inst.into(), Opcode::Select)?;
    let (arm, inner) = (1..3).find_map(|arm| {
        Some((arm, editor.as_op::<3>(operands[arm], Opcode::Select).filter(|inner| inner[0] == operands[0])?))
    })?;
    operands[arm] = inner[arm];
    editor.set_operands(inst, &operands);
    Some(inst.into())
}

/// `select (not c), a, b` → `select c, b, a`, except in the select forms of `&&` and `||`.
fn swap_arms_of_not(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let [condition, yes, no] = editor.as_op(inst.into(), Opcode::Select)?;
    let is_free =
        !editor.body[inst].ty.is_bool_or_vector() && editor.body.attachment(inst, AttachmentKind::Prof).is_none();
    let opposite = as_not(editor, condition).filter(|_| is_free)?;
    editor.set_operands(inst, &[opposite, no, yes]);
    Some(inst.into())
}

/// A masked load or store of all lanes → a plain one.
fn unmask_full_access(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let (opcode, pointer) = match editor.body.intrinsic(inst)? {
        Intrinsic::MaskedLoad => (Opcode::Load, 0),
        Intrinsic::MaskedStore => (Opcode::Store, 1),
        _ => return None,
    };
    let (operands, align) =
        (editor.operands(inst), editor.module.arg_align(editor.body, inst, pointer).unwrap_or(Align::BYTE));
    editor
        .is_all_ones(operands[pointer + 1])
        .then(|| rewrite(editor, inst, opcode, Detail::Access(Access::plain(align)), &operands[..=pointer]))?
}
