//! Constant folding and identities: rewrites that give an existing value or a constant, and make no instruction.

use sieve_ir::{ApInt, Const, Constant, Detail, Inst, Intrinsic, Opcode, Type, Value};

use crate::editor::Editor;
use crate::masks::{as_not, constant_lanes};

pub fn simplified(editor: &mut Editor, inst: Inst) -> Option<Value> {
    let data = editor.body[inst];
    let value = match (data.opcode, &editor.operands(inst)[..]) {
        (opcode, &[left, right]) if opcode.is_int_binary() => binary(editor, opcode, data.ty, left, right),
        (Opcode::ICmp, &[left, right]) => {
            let (predicate, constants) =
                (data.int_predicate()?, editor.body.as_splat_int(left).zip(editor.body.as_splat_int(right)));
            let holds = constants.map(|(left, right)| predicate.evaluate(&left, &right));
            let holds = holds.or((left == right).then(|| predicate.holds_for(std::cmp::Ordering::Equal)))?;
            Some(editor.int(data.ty, &ApInt::from_bool(holds)))
        }
        (opcode, &[value]) if opcode.is_cast() => cast(editor, opcode, data.ty, value),
        (Opcode::Select, &[condition, yes, no]) => select(editor, condition, yes, no),
        (Opcode::Gep, [base, indices @ ..]) if editor.body.type_of(*base) == data.ty => {
            indices.iter().all(|&index| editor.is_zero(index)).then_some(*base)
        }
        (Opcode::Phi, values) => {
            let mut others = values.iter().copied().filter(|&value| value != inst.into());
            let (first, block) = (others.next()?, editor.body.block_of(inst)?);
            (others.all(|other| other == first) && editor.is_known_before(first, block)).then_some(first)
        }
        (Opcode::ExtractValue, &[aggregate]) => {
            let insert = editor.body.defined_by(aggregate, Opcode::InsertValue)?;
            (editor.body.indices(insert) == editor.body.indices(inst)).then(|| editor.operand(insert, 1))
        }
        (Opcode::Call, _)
            if matches!(data.detail, Detail::Call(_))
                && editor.body.intrinsic(inst) == Some(Intrinsic::ActiveLaneMask) =>
        {
            let lanes: Vec<Const> =
                constant_lanes(editor, inst.into())?.into_iter().map(|lane| editor.body.consts.bool(lane)).collect();
            Some(editor.body.consts.aggregate(data.ty, &lanes).into())
        }
        _ => None,
    };
    value.filter(|&value| value != inst.into()).inspect(|_| (editor.count)("simplify"))
}

/// None where the result is poison or undefined.
pub fn evaluate(opcode: Opcode, left: &ApInt, right: &ApInt) -> Option<ApInt> {
    let amount = || right.to_u64().filter(|&amount| amount < left.bits().into()).map(|amount| amount as u32);
    match opcode {
        Opcode::Add => Some(left.add(right)),
        Opcode::Sub => Some(left.sub(right)),
        Opcode::Mul => Some(left.mul(right)),
        Opcode::And => Some(left.and(right)),
        Opcode::Or => Some(left.or(right)),
        Opcode::Xor => Some(left.xor(right)),
        Opcode::UDiv => left.udiv(right),
        Opcode::URem => left.urem(right),
        Opcode::SDiv => left.sdiv(right),
        Opcode::SRem => left.srem(right),
        Opcode::Shl => Some(left.shl(amount()?)),
        Opcode::LShr => Some(left.lshr(amount()?)),
        Opcode::AShr => Some(left.ashr(amount()?)),
        _ => None,
    }
}

fn binary(editor: &mut Editor, opcode: Opcode, ty: Type, left: Value, right: Value) -> Option<Value> {
    use Opcode::*;
    let (left, right) = if opcode.is_commutative() && left.is_const() { (right, left) } else { (left, right) };
    let zero = |editor: &mut Editor| Some(editor.body.consts.zero(ty).into());
    match (editor.body.as_splat_int(left), editor.body.as_splat_int(right), opcode) {
        (Some(left), Some(right), _) => Some(editor.int(ty, &evaluate(opcode, &left, &right)?)),
        (_, Some(constant), Add | Sub | Or | Xor | Shl | LShr | AShr) if constant.is_zero() => Some(left),
        (_, Some(constant), Mul | And) if constant.is_zero() => Some(right),
        (_, Some(constant), Mul | UDiv | SDiv) if constant.is_one() => Some(left),
        (_, Some(constant), URem | SRem) if constant.is_one() => zero(editor),
        (_, Some(constant), And) if constant.is_all_ones() => Some(left),
        (_, Some(constant), Or) if constant.is_all_ones() => Some(right),
        (_, Some(constant), Xor) if constant.is_all_ones() => as_not(editor, left),
        (_, _, And | Or) if left == right => Some(left),
        (_, _, Sub | Xor) if left == right => zero(editor),
        (_, _, Sub) => editor
            .as_op(left, Add)
            .and_then(|[one, other]| (other == right).then_some(one).or((one == right).then_some(other))),
        _ => None,
    }
}

fn cast(editor: &mut Editor, opcode: Opcode, ty: Type, value: Value) -> Option<Value> {
    let source =
        |opcode| editor.as_op(value, opcode).map(|[source]| source).filter(|&source| editor.body.type_of(source) == ty);
    match (opcode, editor.body.as_splat_int(value)) {
        (Opcode::Bitcast, _) if editor.body.type_of(value) == ty => Some(value),
        (Opcode::Trunc, Some(int)) => Some(editor.int(ty, &int.trunc(ty.lane_bits()))),
        (Opcode::ZExt, Some(int)) => Some(editor.int(ty, &int.zext(ty.lane_bits()))),
        (Opcode::SExt, Some(int)) => Some(editor.int(ty, &int.sext(ty.lane_bits()))),
        (Opcode::Trunc, _) => source(Opcode::ZExt).or(source(Opcode::SExt)),
        (Opcode::Bitcast, _) => source(Opcode::Bitcast),
        _ => None,
    }
}

fn select(editor: &Editor, condition: Value, yes: Value, no: Value) -> Option<Value> {
    // `undef` will not do here: the other arm may be poison, which is worse.
    let is_poison = |value| matches!(editor.body.constant(value), Some(Constant::Poison));
    let masked_load = yes.as_inst().filter(|&load| editor.body.intrinsic(load) == Some(Intrinsic::MaskedLoad));
    let is_own_pass_through = masked_load.is_some_and(|load| editor.operands(load)[1..] == [condition, no]);
    match () {
        () if yes == no || editor.is_all_ones(condition) || is_poison(no) || is_own_pass_through => Some(yes),
        () if editor.is_zero(condition) || is_poison(yes) => Some(no),
        () => (editor.body.type_of(condition) == editor.body.type_of(yes)
            && editor.is_all_ones(yes)
            && editor.is_zero(no))
        .then_some(condition),
    }
}
