//! IT blocks: turning short branches into predicated instructions, and opening a block for each run of those.

use sieve_isa::{Block, Opcode, Traits, operands};
use sieve_machine::{Edge, Function, Inst, Predicate};
use sieve_select::Cc;

use crate::{TABLE, feature, op};

const BLOCK_LENGTH: usize = 4;
/// What a taken branch costs beyond an instruction, in a pipeline that does not predict.
const TAKEN_PENALTY: f32 = 1.0;

fn is_predicable(inst: &Inst) -> bool {
    let features = TABLE.features(inst.opcode);
    inst.predicate == Predicate::ALWAYS
        && !inst.has(Traits::WRITES_FLAGS | Traits::READS_FLAGS | Traits::CALL | Traits::FRAME | Traits::PSEUDO | Traits::GLUED)
        && !inst.opcode.is_shared()
        && TABLE.takes_suffix(inst.opcode)
        // The vector instructions have blocks of their own, and those for halves may be in none.
        && ![feature::MVE, feature::MVE_FP, feature::LOB, feature::FULLFP16, feature::FPREGS16].iter().any(|&other| features.has(other))
}

/// One way out of a conditional branch.
#[derive(Clone, Copy)]
struct Side {
    /// A block that only the branch enters, and that can be predicated.
    body: Option<Block>,
    length: usize,
    /// Where control goes after that.
    next: Block,
    probability: f32,
}

impl Side {
    fn empty(edge: Edge) -> Side {
        Side { body: None, length: 0, next: edge.to, probability: edge.probability }
    }

    fn of(function: &Function, edge: Edge) -> Option<Side> {
        let data = &function.blocks[edge.to];
        let (jump, body) = data.insts.split_last()?;
        let next = function.branch_target(jump).filter(|_| jump.opcode == Opcode::JUMP)?;
        let is_plain =
            data.preds.len() == 1 && data.succs.len() == 1 && !data.is_address_taken && body.len() <= BLOCK_LENGTH;
        let is_predicable = is_plain && body.iter().all(|inst| !inst.has(Traits::TERMINATOR) && is_predicable(inst));
        is_predicable.then_some(Side { body: Some(edge.to), length: body.len(), next, ..Side::empty(edge) })
    }
}

/// Whether running every instruction of both sides is no slower than branching.
fn pays(function: &Function, sides: [Side; 2]) -> bool {
    let length = sides[0].length + sides[1].length;
    let wasted = sides[0].length as f32 * sides[1].probability + sides[1].length as f32 * sides[0].probability;
    let jumps = match sides.map(|side| side.length > 0) {
        [true, true] => sides[0].probability.min(sides[1].probability) * (1.0 + 2.0 * TAKEN_PENALTY),
        [first, _] => sides[usize::from(first)].probability * TAKEN_PENALTY,
    };
    (1..=BLOCK_LENGTH).contains(&length) && (function.goal.is_size() || wasted <= jumps)
}

/// Returns how many branches it removed. Blocks must still name all their successors.
pub fn convert_branches(function: &mut Function) -> u64 {
    let mut count = 0;
    for position in 0..function.layout.len() {
        count += u64::from(convert(function, function.layout[position]).is_some());
    }
    if count > 0 {
        function.remove_unreachable_blocks();
    }
    count
}

fn convert(function: &mut Function, head: Block) -> Option<()> {
    let data = &function.blocks[head];
    let ([branch, jump], &[one, other]) = (*data.insts[data.body_len()..].as_array()?, &data.succs[..]) else {
        return None;
    };
    let taken =
        function.branch_target(&branch).filter(|_| branch.opcode == op::BCC_N && jump.opcode == Opcode::JUMP)?;
    let edges = if one.to == taken { [one, other] } else { [other, one] };
    let ([first, second], empty) =
        (edges.map(|edge| Side::of(function, edge)), edges.map(|edge| Some(Side::empty(edge))));
    let shapes = [[first, second], [first, empty[1]], [empty[0], second]].into_iter();
    let mut shapes = shapes.filter_map(|[first, second]| Some([first?, second?]));
    let sides = shapes.find(|sides| sides[0].next == sides[1].next).filter(|&sides| pays(function, sides))?;

    let cc = Cc::from_operand(&function.operands(&branch)[0]);
    let mut insts = std::mem::take(&mut function.blocks[head].insts);
    insts.truncate(insts.len() - 2);
    for (side, cc) in sides.into_iter().zip([cc, cc.inverse()]) {
        for &inst in side.body.iter().flat_map(|&body| &function.blocks[body].insts[..side.length]) {
            let mut inst = inst.with(Traits::READS_FLAGS);
            inst.predicate = cc.predicate();
            insts.push(inst);
        }
    }
    insts.push(function.build(Opcode::JUMP, &operands![sides[0].next], jump.loc));
    function.blocks[head].insts = insts;
    function.blocks[head].succs = [Edge { to: sides[0].next, index: 0, probability: 1.0 }].into_iter().collect();
    Some(())
}

/// The rows of `it`, by the length of the block and then by its `e` sides, read as a binary number.
const OPENERS: [&[Opcode]; BLOCK_LENGTH] = [
    &[op::IT],
    &[op::ITT, op::ITE],
    &[op::ITTT, op::ITTE, op::ITET, op::ITEE],
    &[op::ITTTT, op::ITTTE, op::ITTET, op::ITTEE, op::ITETT, op::ITETE, op::ITEET, op::ITEEE],
];

pub fn open_blocks(function: &mut Function, insts: &mut Vec<Inst>) {
    let Some(start) = insts.iter().position(|inst| Cc::from_predicate(inst.predicate).is_some()) else { return };
    let old = insts.split_off(start);
    let mut rest = &old[..];
    while let Some(first) = rest.first() {
        let mut length = 1;
        if let Some(cc) = Cc::from_predicate(first.predicate) {
            let belongs = |inst: &&Inst| [cc, cc.inverse()].map(Cc::predicate).contains(&inst.predicate);
            length = rest.iter().take(BLOCK_LENGTH).take_while(belongs).count();
            let sides = rest[..length]
                .iter()
                .fold(0, |sides, inst| sides << 1 | usize::from(inst.predicate != first.predicate));
            insts.push(function.build(OPENERS[length - 1][sides], &operands![cc], first.loc));
        }
        insts.extend(rest[..length - 1].iter().map(|inst| inst.with(Traits::GLUED)));
        insts.push(rest[length - 1]);
        rest = &rest[length..];
    }
}
