//! The logic of masks, and the relation "every lane of this mask is in that one".

use sieve_ir::{Constant, Intrinsic, Opcode, Value};

use crate::editor::Editor;

const DEPTH: u32 = 4;

/// `a && b`: an `and`, or the select that keeps a poison `b` out.
pub fn as_and(editor: &Editor, value: Value) -> Option<[Value; 2]> {
    let select = editor
        .as_op(value, Opcode::Select)
        .filter(|&[a, b, no]| editor.is_zero(no) && editor.body.type_of(a) == editor.body.type_of(b));
    select.map(|[a, b, _]| [a, b]).or_else(|| editor.as_op(value, Opcode::And))
}

/// `a || b`, likewise.
pub fn as_or(editor: &Editor, value: Value) -> Option<[Value; 2]> {
    let select = editor
        .as_op(value, Opcode::Select)
        .filter(|&[a, yes, b]| editor.is_all_ones(yes) && editor.body.type_of(a) == editor.body.type_of(b));
    select.map(|[a, _, b]| [a, b]).or_else(|| editor.as_op(value, Opcode::Or))
}

/// `xor value, -1`, in which some lanes of the constant may be poison.
pub fn as_not(editor: &Editor, value: Value) -> Option<Value> {
    let is_ones = |ones: Value| match editor.body.constant(ones) {
        Some(Constant::Aggregate(lanes)) => lanes
            .iter()
            .all(|&lane| editor.is_all_ones(lane.into()) || matches!(editor.body.consts.get(lane), Constant::Poison)),
        _ => editor.is_all_ones(ones),
    };
    let [left, right] = editor.as_op(value, Opcode::Xor)?;
    [[left, right], [right, left]].into_iter().find(|&[_, ones]| is_ones(ones)).map(|[value, _]| value)
}

/// The base and limit of a `get.active.lane.mask`.
fn as_lane_mask(editor: &Editor, mask: Value) -> Option<[Value; 2]> {
    editor.body.intrinsic(mask.as_inst()?).filter(|&it| it == Intrinsic::ActiveLaneMask)?;
    editor.as_op(mask, Opcode::Call)
}

/// How many leading lanes a `get.active.lane.mask` of constants asks for.
fn leading_lanes(editor: &Editor, mask: Value) -> Option<u64> {
    let [base, limit] = as_lane_mask(editor, mask)?.map(|bound| editor.body.as_int(bound)?.to_u64());
    Some(limit?.saturating_sub(base?))
}

/// Each lane of a fixed mask that is known when compiling.
pub fn constant_lanes(editor: &Editor, mask: Value) -> Option<Vec<bool>> {
    let count = Some(editor.body.type_of(mask)).filter(|ty| ty.is_fixed_vector())?.lanes();
    match editor.body.constant(mask) {
        Some(Constant::Aggregate(lanes)) => {
            lanes.iter().map(|&lane| editor.body.consts.as_int(lane).map(|bit| bit.is_one())).collect()
        }
        Some(_) => Some(vec![editor.body.as_splat_int(mask)?.is_one(); count as usize]),
        None => leading_lanes(editor, mask).map(|leading| (0..count.into()).map(|lane| lane < leading).collect()),
    }
}

pub fn is_full(editor: &Editor, mask: Value) -> bool {
    editor.is_all_ones(mask) || constant_lanes(editor, mask).is_some_and(|lanes| !lanes.contains(&false))
}

/// Whether every lane of `inner` is a lane of `outer`, which has the same type.
pub fn is_within(editor: &Editor, inner: Value, outer: Value) -> bool {
    within(editor, inner, outer, DEPTH)
}

fn within(editor: &Editor, inner: Value, outer: Value, depth: u32) -> bool {
    if inner == outer || editor.is_zero(inner) || editor.is_all_ones(outer) {
        return true;
    }
    if let (Some(ours), Some(theirs)) = (constant_lanes(editor, inner), constant_lanes(editor, outer)) {
        return ours.iter().zip(theirs).all(|(&ours, theirs)| !ours || theirs);
    }
    if let (Some([base, limit]), Some([its_base, its_limit])) =
        (as_lane_mask(editor, inner), as_lane_mask(editor, outer))
    {
        let is_shorter =
            leading_lanes(editor, inner).zip(leading_lanes(editor, outer)).is_some_and(|(ours, theirs)| ours <= theirs);
        return is_shorter || (base == its_base && is_at_most(editor, limit, its_limit));
    }
    let Some(depth) = depth.checked_sub(1) else { return false };
    let (holds_part, is_in_part) =
        (|part| within(editor, part, outer, depth), |part| within(editor, inner, part, depth));
    as_and(editor, inner).is_some_and(|parts| parts.into_iter().any(holds_part))
        || as_or(editor, outer).is_some_and(|parts| parts.into_iter().any(is_in_part))
        || as_and(editor, outer).is_some_and(|parts| parts.into_iter().all(is_in_part))
        || as_or(editor, inner).is_some_and(|parts| parts.into_iter().all(holds_part))
}

/// Compares two unsigned numbers of one type.
pub fn is_at_most(editor: &Editor, one: Value, other: Value) -> bool {
    one == other
        || editor
            .body
            .as_int(one)
            .zip(editor.body.as_int(other))
            .is_some_and(|(one, other)| one.cmp_unsigned(other).is_le())
}
