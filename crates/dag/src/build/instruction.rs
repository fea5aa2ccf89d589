//! Instructions that compute a value and nothing else, and the dispatch to all the others.

use sieve_ir::{self as ir, Detail, FloatPredicate, IntPredicate, Opcode, POISON_LANE};
use smallvec::SmallVec;

use super::Builder;
use crate::{ANY_LANE, Cond, Extend, FCond, Flags, Math, Node, Nodes, Op, Sign, Ty};

pub(super) fn lower_flags(flags: ir::Flags) -> Flags {
    const PAIRS: [(ir::Flags, Flags); 11] = [
        (ir::Flags::NSW, Flags::NO_SIGNED_WRAP),
        (ir::Flags::NUW, Flags::NO_UNSIGNED_WRAP),
        (ir::Flags::EXACT, Flags::EXACT),
        (ir::Flags::DISJOINT, Flags::DISJOINT),
        (ir::Flags::NNEG, Flags::NON_NEGATIVE),
        (ir::Flags::NNAN, Flags::NO_NANS),
        (ir::Flags::NINF, Flags::NO_INFINITIES),
        (ir::Flags::NSZ, Flags::NO_SIGNED_ZEROS),
        (ir::Flags::ARCP, Flags::RECIPROCAL),
        (ir::Flags::CONTRACT, Flags::CONTRACT),
        (ir::Flags::REASSOC, Flags::REASSOCIATE),
    ];
    PAIRS.iter().filter(|&&(from, _)| flags.intersects(from)).fold(Flags::empty(), |all, &(_, to)| all | to)
}

pub(super) fn lower_predicate(predicate: IntPredicate) -> Cond {
    use Cond::*;
    [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][predicate as usize]
}

fn operation(opcode: Opcode) -> Option<Op> {
    Some(match opcode {
        Opcode::Add => Op::Add,
        Opcode::Sub => Op::Sub,
        Opcode::Mul => Op::Mul,
        Opcode::UDiv => Op::Div(Sign::Unsigned),
        Opcode::SDiv => Op::Div(Sign::Signed),
        Opcode::URem => Op::Rem(Sign::Unsigned),
        Opcode::SRem => Op::Rem(Sign::Signed),
        Opcode::Shl => Op::Shl,
        Opcode::LShr => Op::Shr(Sign::Unsigned),
        Opcode::AShr => Op::Shr(Sign::Signed),
        Opcode::And => Op::And,
        Opcode::Or => Op::Or,
        Opcode::Xor => Op::Xor,
        Opcode::FAdd => Op::FAdd,
        Opcode::FSub => Op::FSub,
        Opcode::FMul => Op::FMul,
        Opcode::FDiv => Op::FDiv,
        Opcode::FRem => Op::Math(Math::Fmod),
        Opcode::FNeg => Op::FNeg,
        Opcode::Trunc => Op::Trunc,
        Opcode::ZExt => Op::Ext(Extend::Zero),
        Opcode::SExt => Op::Ext(Extend::Sign),
        Opcode::FpToUi => Op::FloatToInt(Sign::Unsigned),
        Opcode::FpToSi => Op::FloatToInt(Sign::Signed),
        Opcode::UiToFp => Op::IntToFloat(Sign::Unsigned),
        Opcode::SiToFp => Op::IntToFloat(Sign::Signed),
        Opcode::FpTrunc => Op::FTrunc,
        Opcode::FpExt => Op::FExt,
        Opcode::Bitcast | Opcode::AddrSpaceCast => Op::Bitcast,
        _ => return None,
    })
}

impl Builder<'_, '_> {
    /// Builds an instruction other than a phi. Returns whether the block goes on after it.
    pub(super) fn instruction(&mut self, inst: ir::Inst) -> bool {
        let data = &self.body[inst];
        let (ty, flags) = (self.lower(data.ty), lower_flags(data.flags));
        let operands = self.body.operands(inst);
        let node = match (data.opcode, data.detail) {
            (Opcode::Call | Opcode::Invoke | Opcode::CallBr, _) => return self.call(inst),
            (opcode, _) if opcode.is_terminator() => {
                self.terminate(inst);
                return false;
            }
            (_, Detail::Gep(source)) => self.element_address(source, operands, data.flags, ty),
            (_, Detail::ICmp(predicate)) => {
                let [left, right] = self.inputs(inst);
                self.cmp(lower_predicate(predicate), left, right)
            }
            (_, Detail::FCmp(predicate)) => {
                let [left, right] = self.inputs(inst);
                self.compare_floats(predicate, left, right, flags)
            }
            (_, Detail::Alloca { ty, align }) => self.alloca(inst, ty, align),
            (opcode, Detail::Access(access)) => {
                self.access(inst, opcode, access);
                return true;
            }
            (
                Opcode::Select
                | Opcode::Freeze
                | Opcode::ExtractValue
                | Opcode::InsertValue
                | Opcode::LandingPad
                | Opcode::VaArg,
                _,
            ) => {
                self.memberwise(inst, flags);
                return true;
            }
            (Opcode::ShuffleVector, _) => self.shuffle_vector(inst, ty),
            // A lane of a mask takes the low bit of a scalar, so a `trunc` to it needs no comparison.
            (Opcode::InsertElement, _)
                if ty.is_mask()
                    && let Some(trunc) = self.body.defined_by(operands[1], Opcode::Trunc) =>
            {
                let [vector, wide, index] =
                    [operands[0], self.body.operand(trunc, 0), operands[2]].map(|it| self.value(it));
                let bit = self.resize(wide, Ty::I1, Extend::Any);
                self.arithmetic(Opcode::InsertElement, ty, &[vector, bit, index], flags)
            }
            (opcode, _) => {
                let args: Nodes = operands.iter().map(|&operand| self.value(operand)).collect();
                self.arithmetic(opcode, ty, &args, flags)
            }
        };
        self.define(inst, node);
        true
    }

    /// A binary operation, a cast or a lane access.
    pub(super) fn arithmetic(&mut self, opcode: Opcode, ty: Ty, args: &[Node], flags: Flags) -> Node {
        let pointer = self.pointer;
        match (opcode, operation(opcode)) {
            // The other bits are promised to be zero, and a comparison is a truth value even if they are not.
            (Opcode::Trunc, _) if ty == Ty::I1 && flags.contains(Flags::NO_UNSIGNED_WRAP) => {
                self.cmp_imm(Cond::Ne, args[0], 0)
            }
            (_, Some(op)) if self.needs_division_loop(op, ty) => self.divide_in_loop(op, [args[0], args[1]]),
            (_, Some(op)) => self.node_with(op, ty, args, flags),
            (Opcode::PtrToInt | Opcode::IntToPtr | Opcode::PtrToAddr, _) => self.resize(args[0], ty, Extend::Zero),
            (Opcode::ExtractElement, _) => {
                let index = self.resize(args[1], pointer, Extend::Zero);
                self.node(Op::ExtractLane, ty, &[args[0], index])
            }
            (Opcode::InsertElement, _) => {
                let index = self.resize(args[2], pointer, Extend::Zero);
                self.node(Op::InsertLane, ty, &[args[0], args[1], index])
            }
            _ => {
                self.refuse(format!("`{opcode}` in a constant expression"));
                self.undef(ty)
            }
        }
    }

    pub(super) fn compare_floats(&mut self, predicate: FloatPredicate, left: Node, right: Node, flags: Flags) -> Node {
        let ty = self.ty(left).as_mask();
        match FCond::from_outcomes(predicate as u8) {
            Some(cond) => self.node_with(Op::FCmp(cond), ty, &[left, right], flags),
            None => self.truth(ty, predicate == FloatPredicate::True),
        }
    }

    /// The instructions whose result may be an aggregate.
    fn memberwise(&mut self, inst: ir::Inst, flags: Flags) {
        let operands = self.body.operands(inst);
        let nodes: Nodes = match self.body[inst].opcode {
            Opcode::Select => {
                let condition = self.value(operands[0]);
                let pairs = self.flat(operands[1]).into_iter().zip(self.flat(operands[2]));
                pairs
                    .map(|(yes, no)| self.dag.node_with(Op::Select, self.ty(yes), &[condition, yes, no], flags))
                    .collect()
            }
            Opcode::Freeze => self.flat(operands[0]).into_iter().map(|member| self.unary(Op::Freeze, member)).collect(),
            Opcode::ExtractValue | Opcode::InsertValue => {
                let mut members = self.flat(operands[0]);
                let inserted = operands.get(1).map(|&member| self.flat(member));
                if self.is_refused() {
                    return;
                }
                let range = self.member_range(self.body.type_of(operands[0]), self.body.indices(inst));
                match inserted {
                    Some(inserted) => members[range].copy_from_slice(&inserted),
                    None => members = Nodes::from_slice(&members[range]),
                }
                members
            }
            Opcode::VaArg => return self.variadic_argument(inst),
            // A landing pad gets its value with the phis of its block.
            _ => return,
        };
        self.define_flat(inst, &nodes);
    }

    fn shuffle_vector(&mut self, inst: ir::Inst, ty: Ty) -> Node {
        let [first, second] = self.inputs(inst);
        let mask = self.body.indices(inst);
        if mask.iter().all(|&lane| lane == POISON_LANE) {
            return self.undef(ty);
        }
        if mask.iter().all(|&lane| lane == 0 || lane == POISON_LANE) {
            if self.op(first) == Op::InsertLane && self.is_zero(self.arg(first, 2)) {
                let scalar = self.arg(first, 1);
                return self.splat(ty, scalar);
            }
            if ty.is_scalable() {
                let scalar = self.extract_lane(first, 0);
                return self.splat(ty, scalar);
            }
        }
        let lanes: SmallVec<[i32; 16]> =
            mask.iter().map(|&lane| if lane == POISON_LANE { ANY_LANE } else { lane as i32 }).collect();
        self.shuffle(first, second, &lanes)
    }
}
