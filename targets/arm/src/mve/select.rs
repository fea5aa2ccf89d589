//! Selection of vector nodes. Lowering has already turned masks, lanes and reductions into rows.

use sieve_dag::{Mem, Node, Op, Sign, Ty};
use sieve_isa::{Family, Opcode, Operand, VReg, operands};
use sieve_select::Selector;
use smallvec::SmallVec;

use super::forms::{Form, Input, by_sign, dies_here, form};
use super::legal::extends_sign;
use super::nodes::{COUNT_DOWN, COUNT_START, Scalar, predicated, register_of};
use crate::{TABLE, op};

type Operands = SmallVec<[Operand; 8]>;

pub fn select(selector: &mut Selector, node: Node) -> Option<VReg> {
    match selector.op(node) {
        Op::Target(COUNT_DOWN, step) => {
            let [count] = selector.regs(node);
            Some(selector.value(op::LOOP_NEXT, &operands![count, step]))
        }
        Op::Target(COUNT_START, _) => {
            let [count] = selector.regs(node);
            Some(selector.value(op::LOOP_START, &operands![count]))
        }
        Op::Load(mem) | Op::MaskedLoad(mem) | Op::Store(mem) | Op::MaskedStore(mem) => contiguous(selector, node, mem),
        Op::Gather(indexing, mem) | Op::Scatter(indexing, mem) => indexed(selector, node, mem, indexing.shift != 0),
        Op::LoadInterleaved(count, mem) | Op::StoreInterleaved(count, mem) => {
            interleaved(selector, node, count.into(), mem)
        }
        Op::Splat if selector.ty(node).is_mask() => {
            let lanes = word(selector, selector.as_const(node)? & 0xffff);
            Some(selector.value(op::VMSR_P0, &operands![lanes]))
        }
        Op::Select => Some(merge(selector, selector.operands(node))),
        Op::Reinterpret => {
            let ([value], class) = (selector.regs(node), selector.dag.target.class_of(selector.ty(node)));
            Some(selector.copy(value, class))
        }
        Op::Bitcast => Some(selector.reg(selector.arg(node, 0))),
        _ => match form(selector, node, None) {
            Some(form) => Some(emit(selector, &form, None)),
            None => in_several_steps(selector, node),
        },
    }
}

fn word(selector: &mut Selector, bits: i64) -> VReg {
    let constant = selector.dag.constant(Ty::I32, bits);
    selector.reg(constant)
}

fn emit(selector: &mut Selector, form: &Form, under: Option<(Node, Node)>) -> VReg {
    let inputs = form.inputs.iter().map(|&input| match input {
        Input::Reg(node) | Input::Scalar(Scalar::Value(node)) => selector.reg(node).into(),
        Input::Scalar(Scalar::Const(bits)) => word(selector, bits).into(),
        Input::Imm(value) => Operand::Imm(value),
    });
    let mut inputs: Operands = inputs.collect();
    let Some((mask, inactive)) = under else { return selector.value(form.opcode, &inputs) };
    inputs.push(selector.reg(mask).into());
    if form.destination().is_none() {
        inputs.push(selector.reg(inactive).into());
    }
    selector.value(predicated(form.opcode), &inputs)
}

fn in_several_steps(selector: &mut Selector, node: Node) -> Option<VReg> {
    let bits = selector.ty(node).lane_bits();
    match selector.op(node) {
        Op::Splat => {
            let value = selector.as_const(node)?;
            let [low, high] = [value, value >> 32].map(|half| word(selector, half));
            let lows = selector.value(op::MVE_VDUP_32, &operands![low]);
            Some(if value as i32 == (value >> 32) as i32 {
                lows
            } else {
                selector.value(op::MVE_INSERT_ODD, &operands![lows, high, high])
            })
        }
        Op::SignExtendLow(low) => {
            let ([value], spare) = (selector.regs(node), bits - u32::from(low));
            let raised = selector.value(op::MVE_VSHL_I.get(bits)?, &operands![value, spare]);
            Some(selector.value(op::MVE_VSHR_S.of(bits), &operands![raised, spare]))
        }
        Op::Shr(sign) => {
            let [value, amount] = selector.regs(node);
            let negated = selector.value(op::MVE_VNEG.get(bits)?, &operands![amount]);
            Some(selector.value(by_sign(sign, op::MVE_VSHL_S, op::MVE_VSHL_U).of(bits), &operands![value, negated]))
        }
        _ => None,
    }
}

/// A predicated instruction overwrites the inactive value, so it serves where that is not needed again. It is no
/// shorter than an instruction and a `vpsel`, but its `vpst` is shared, fused with a comparison or made by the loop.
fn merge(selector: &mut Selector, [mask, active, inactive]: [Node; 3]) -> VReg {
    if dies_here(selector, inactive) {
        let source = sole_source(selector, active);
        let is_absorbed = selector.as_const(source).is_some() || selector.can_fold(source);
        let is_same = |selector: &Selector, kept| register_of(selector, kept) == register_of(selector, inactive);
        let absorbed = is_absorbed.then(|| form(selector, source, Some(inactive))).flatten();
        let absorbed = absorbed.filter(|form| {
            TABLE.twin(form.opcode).is_some() && form.destination().is_none_or(|kept| is_same(selector, kept))
        });
        if let Some(form) = absorbed {
            return emit(selector, &form, Some((mask, inactive)));
        }
        // The lanes of an accumulator outlive the loop, and under tail predication a `vpsel` would not write them.
        if selector.op(register_of(selector, inactive)) == Op::Phi {
            let copy = Form { opcode: op::MVE_VMOV, inputs: SmallVec::from_slice(&[Input::Reg(active)]) };
            return emit(selector, &copy, Some((mask, inactive)));
        }
    }
    let [active, inactive, mask] = [active, inactive, mask].map(|node| selector.reg(node));
    selector.value(op::MVE_VPSEL, &operands![active, inactive, mask])
}

/// Looks through reinterpretations that have one use. Predication goes by bytes, whatever the size of the lanes.
fn sole_source(selector: &Selector, mut node: Node) -> Node {
    while selector.has_one_use(node) && register_of(selector, node) != node {
        node = selector.arg(node, 0);
    }
    node
}

/// Emits an access, predicated unless `mask` is absent or all true.
fn access(selector: &mut Selector, opcode: Opcode, mut inputs: Operands, mask: Option<Node>) -> Option<VReg> {
    let mask = mask.filter(|&mask| !selector.is_all_ones(mask));
    inputs.extend(mask.map(|mask| selector.reg(mask).into()));
    selector.values(if mask.is_some() { predicated(opcode) } else { opcode }, &inputs).first().copied()
}

/// The type of the vector that an access loads or stores, and the registers that it stores.
fn data(selector: &mut Selector, node: Node) -> (Ty, Operands) {
    let stored = selector.op(node).address_index().unwrap_or(0);
    let ty = if stored == 0 { selector.ty(node) } else { selector.operand_ty(node) };
    (ty, (0..stored).map(|index| selector.reg(selector.arg(node, index)).into()).collect())
}

fn contiguous(selector: &mut Selector, node: Node, mem: Mem) -> Option<VReg> {
    let (ty, mut inputs) = data(selector, node);
    let (is_load, address, mask) =
        (inputs.is_empty(), selector.arg(node, inputs.len()), selector.args(node).get(inputs.len() + 1).copied());
    let sign = if extends_sign(mem, ty) { Sign::Signed } else { Sign::Unsigned };
    let opcode = match (mem.ty.lane_bits(), is_load) {
        // Without a predicate and in little-endian order, the size of the elements only decides the alignment.
        (bits, _) if bits == ty.lane_bits() => {
            let widest = if mask.is_some() || selector.dag.is_big_endian { bits } else { 32 };
            let bits = widest.min(8 << mem.align_log2.min(2));
            if is_load { op::MVE_VLDR.get(bits) } else { op::MVE_VSTR.get(bits) }
        }
        (8, true) => by_sign(sign, op::MVE_VLDRB_S, op::MVE_VLDRB_U).get(ty.lane_bits()),
        (_, true) => by_sign(sign, op::MVE_VLDRH_S, op::MVE_VLDRH_U).get(ty.lane_bits()),
        (8, false) => op::MVE_VSTRB.get(ty.lane_bits()),
        (_, false) => op::MVE_VSTRH.get(ty.lane_bits()),
    }?;
    let (base, offset) = Some(selector.split_offset(address))
        .filter(|&(_, offset)| TABLE.accepts(opcode, 2, offset))
        .unwrap_or((address, 0));
    let base = match selector.op(base) {
        Op::Slot(slot) if TABLE.accepts_register(opcode, 1, crate::registers::SP) => slot.into(),
        _ => selector.reg(base).into(),
    };
    inputs.extend([base, offset.into()]);
    access(selector, opcode, inputs, mask)
}

/// By the size in memory: the rows that zero-extend, that sign-extend and that store, each plain and scaled.
const INDEXED: [[[Family; 2]; 3]; 4] = [
    [[op::MVE_GATHER_B_U; 2], [op::MVE_GATHER_B_S; 2], [op::MVE_SCATTER_B; 2]],
    [
        [op::MVE_GATHER_H_U, op::MVE_GATHER_H_U_SCALED],
        [op::MVE_GATHER_H_S, op::MVE_GATHER_H_S_SCALED],
        [op::MVE_SCATTER_H, op::MVE_SCATTER_H_SCALED],
    ],
    whole([op::MVE_GATHER_W_U, op::MVE_GATHER_W_U_SCALED], [op::MVE_SCATTER_W, op::MVE_SCATTER_W_SCALED]),
    whole([op::MVE_GATHER_D_U, op::MVE_GATHER_D_U_SCALED], [op::MVE_SCATTER_D, op::MVE_SCATTER_D_SCALED]),
];

const fn whole(gathers: [Family; 2], scatters: [Family; 2]) -> [[Family; 2]; 3] {
    [gathers, gathers, scatters]
}

fn indexed(selector: &mut Selector, node: Node, mem: Mem, is_scaled: bool) -> Option<VReg> {
    let (ty, mut inputs) = data(selector, node);
    let (is_load, &[base, offsets, mask]) = (inputs.is_empty(), selector.args(node).last_chunk()?);
    let at_addresses =
        if is_load { op::MVE_GATHER_AT } else { op::MVE_SCATTER_AT }.get(mem.ty.lane_bits()).filter(|_| !is_scaled);
    if let Some((opcode, offset)) =
        at_addresses.zip(selector.as_const(base)).filter(|&(opcode, offset)| TABLE.accepts(opcode, 2, offset))
    {
        inputs.extend(operands![selector.reg(offsets), offset]);
        return access(selector, opcode, inputs, Some(mask));
    }
    let kind = if is_load { usize::from(extends_sign(mem, ty)) } else { 2 };
    let opcode =
        INDEXED[(mem.ty.lane_bits() / 8).ilog2() as usize][kind][usize::from(is_scaled)].get(ty.lane_bits())?;
    inputs.extend(operands![selector.reg(base), selector.reg(offsets)]);
    access(selector, opcode, inputs, Some(mask))
}

/// The stages of an interleaving load or store.
pub fn stages(count: usize, is_load: bool) -> &'static [Family] {
    match (count, is_load) {
        (2, true) => &[op::MVE_VLD20, op::MVE_VLD21],
        (2, false) => &[op::MVE_VST20, op::MVE_VST21],
        (_, true) => &[op::MVE_VLD40, op::MVE_VLD41, op::MVE_VLD42, op::MVE_VLD43],
        (_, false) => &[op::MVE_VST40, op::MVE_VST41, op::MVE_VST42, op::MVE_VST43],
    }
}

fn interleaved(selector: &mut Selector, node: Node, count: usize, mem: Mem) -> Option<VReg> {
    let (_, mut vectors) = data(selector, node);
    let (is_load, &[address]) = (vectors.is_empty(), &selector.args(node)[vectors.len()..]) else { return None };
    let (address, mut loaded) = (selector.reg(address), SmallVec::new());
    for stage in stages(count, is_load) {
        vectors.push(address.into());
        loaded = selector.values(stage.get(mem.ty.lane_bits())?, &vectors);
        vectors.pop();
        if is_load {
            vectors = loaded.iter().map(|&value| value.into()).collect();
        }
    }
    selector.define_results(node, &loaded)
}
