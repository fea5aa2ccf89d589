//! The `llvm.aarch64.neon`, `sisd` and `crypto` intrinsics.
//!
//! One that means an ordinary operation becomes that node, and the rest become rows. Either way the call is checked
//! first, since nothing before this knows the types, ranges and features that it needs.

mod table;

use sieve_dag::{Dag, Extend, IntrinsicCall, Mem, Node, Nodes, Op, Reduction, Sign, Ty};
use sieve_isa::{Family, Opcode};
use table::{INTRINSICS, Meaning, Rows, Transfer};

use super::{arranged, bytes_of, filling, support};
use crate::{Subtarget, TABLE, class, feature, op};

pub fn intrinsic_id(mut name: &str) -> Option<u32> {
    loop {
        if let Ok(index) = INTRINSICS.binary_search_by_key(&name, |entry| entry.0) {
            return Some(index as u32);
        }
        // Only a type may be dropped from the end, and each has a digit.
        name = name.rsplit_once('.').filter(|(_, last)| last.contains(|c: char| c.is_ascii_digit()))?.0;
    }
}

pub fn intrinsic(target: &Subtarget, dag: &mut Dag, id: u32, call: &IntrinsicCall) -> Result<Nodes, String> {
    let built = match (INTRINSICS[id as usize].1, call.results, call.args) {
        _ if !target.has(feature::NEON) => Err(Fault::Feature("neon")),
        (Meaning::Access(transfer, count), ..) => Call { target, dag }.access(call, transfer, count),
        (meaning, &[ty], [_, ..]) => {
            Call { target, dag }.value(meaning, ty, call.args).map(|value| Nodes::from_slice(&[value]))
        }
        _ => Err(Fault::Types),
    };
    built.map_err(|fault| match fault {
        Fault::Types => format!("the intrinsic '{}' with these types", call.name),
        Fault::Feature(name) => format!("the intrinsic '{}' without the feature '{name}'", call.name),
        Fault::Range(least, most) => {
            format!("the intrinsic '{}' with an operand that is not a constant from {least} to {most}", call.name)
        }
    })
}

enum Fault {
    Types,
    Feature(&'static str),
    Range(i64, i64),
}

struct Call<'a, 'dag> {
    target: &'a Subtarget,
    dag: &'a mut Dag<'dag>,
}

fn sized([vector, scalar]: Rows, ty: Ty) -> Result<Opcode, Fault> {
    let is_single = ty.min_lanes() == 1;
    arranged(vector, ty)
        .or(scalar.get(ty.min_bits()).filter(|_| is_single))
        .filter(|_| !ty.is_scalable())
        .ok_or(Fault::Types)
}

impl Call<'_, '_> {
    fn value(&mut self, meaning: Meaning, ty: Ty, args: &[Node]) -> Result<Node, Fault> {
        let from = self.dag.ty(args[0]);
        match meaning {
            Meaning::Node(op) => self.node(op, ty, args),
            Meaning::NodeOrRow(_, scalar) if ty == Ty::I32 => self.row(scalar.get(32).ok_or(Fault::Types)?, ty, args),
            Meaning::NodeOrRow(op, _) if ty == Ty::I64 && args.iter().all(|&arg| self.dag.ty(arg) == ty) => {
                let vectors: Nodes = args.iter().map(|&arg| self.dag.splat(ty.by(1), arg)).collect();
                let vector = self.node(op, ty.by(1), &vectors)?;
                Ok(self.dag.extract_lane(vector, 0))
            }
            Meaning::NodeOrRow(op, _) => self.node(op, ty, args),
            Meaning::Row(rows) => self.row(sized(rows, ty)?, ty, args),
            // A comparison of halves gives a word, with zeros above its 16 bits.
            Meaning::RowByOperand(rows) if (from, ty) == (Ty::F16, Ty::I32) => {
                let mask = self.row(sized(rows, from)?, Ty::I16, args)?;
                Ok(self.dag.resize(mask, ty, Extend::Zero))
            }
            Meaning::RowByOperand(rows) => self.row(sized(rows, from)?, ty, args),
            Meaning::Rotated(family, degrees) => {
                let args: Nodes = args.iter().copied().chain([self.dag.index(degrees)]).collect();
                self.row(sized([family; 2], ty)?, ty, &args)
            }
            Meaning::ByLane(family) => self.row(sized([family; 2], ty)?, ty, args),
            Meaning::Shift(rows, left, right) => self.shift(rows, [left, right], ty, args),
            Meaning::LongProduct(sign) => {
                self.require(
                    args.len() == 2
                        && self.dag.ty(args[1]) == from
                        && from.is_int()
                        && ty == from.with_int_lanes(2 * from.lane_bits()),
                )?;
                self.row(sized([if sign == Sign::Signed { op::SMULL_V } else { op::UMULL_V }; 2], from)?, ty, args)
            }
            Meaning::LongSum(sign) => {
                self.require(from.is_int() && from.lane_bits() < 64 && ty.is_scalar_int() && self.is_register(from))?;
                let sum = super::reduce::long_sum(self.dag, args[0], sign).ok_or(Fault::Types)?;
                Ok(self.dag.resize(sum, ty, sign.into()))
            }
            Meaning::ToInteger(rows, general) => self.convert(rows, general, [ty, from], ty, args),
            Meaning::FromInteger(rows, general) => self.convert(rows, general, [from, ty], ty, args),
            Meaning::Bytes(family) => self.row(sized([family; 2], bytes_of(ty))?, ty, args),
            Meaning::HalfBits(op) => {
                let (bits, halves, singles) = (Ty::I16.by(4), Ty::F16.by(4), Ty::F32.by(4));
                self.require([from, ty] == if op == Op::FExt { [bits, singles] } else { [singles, bits] })?;
                let value = self.dag.bitcast(args[0], if op == Op::FExt { halves } else { singles });
                let converted = self.dag.node(op, if op == Op::FExt { singles } else { halves }, &[value]);
                Ok(self.dag.bitcast(converted, ty))
            }
            Meaning::Polynomial => {
                self.require(args.iter().all(|&arg| self.dag.ty(arg) == Ty::I64))?;
                let factors: Nodes = args.iter().map(|&arg| self.as_half(arg)).collect();
                self.row(op::PMULL_V_1D, ty, &factors)
            }
            Meaning::Access(..) => Err(Fault::Types),
        }
    }

    fn require(&self, holds: bool) -> Result<(), Fault> {
        if holds { Ok(()) } else { Err(Fault::Types) }
    }

    fn is_register(&self, ty: Ty) -> bool {
        ty.is_fixed_vector() && self.dag.is_legal_type(ty)
    }

    fn node(&mut self, op: Op, ty: Ty, args: &[Node]) -> Result<Node, Fault> {
        let from = self.dag.ty(args[0]);
        let is_float = matches!(op, Op::FMin(_) | Op::FMax(_) | Op::FRound(_) | Op::Reduce(Reduction::FAdd));
        let count = if matches!(op, Op::Reduce(_) | Op::TruncSat(_) | Op::Abs | Op::BitReverse | Op::FRound(_)) {
            1
        } else {
            2
        };
        let fits = match op {
            Op::Reduce(_) => !ty.is_vector() && ty.kind() == from.kind() && (ty.is_int() || ty == from.lane()),
            Op::TruncSat(_) => from == ty.with_int_lanes(2 * ty.lane_bits()) && ty.is_int(),
            _ => ty == from,
        };
        let is_shaped = self.is_register(from) || (is_float && !from.is_vector() && !matches!(op, Op::Reduce(_)));
        self.require(
            fits && is_shaped
                && from.is_float() == is_float
                && args.len() == count
                && self.dag.ty(args[count - 1]) == from,
        )?;
        if from.lane() == Ty::F16 && !self.target.has(feature::FULLFP16) {
            return Err(Fault::Feature("fullfp16"));
        }
        let Op::Reduce(reduction) = op else { return Ok(self.dag.node(op, ty, args)) };
        // The instruction adds neighbours first, which an unordered reduction need not do.
        if reduction == Reduction::FAdd {
            self.require(support::natively(self.target, op, ty, from) && from.min_lanes() > 1)?;
            return super::reduce::add_floats(self.dag, args[0]).ok_or(Fault::Types);
        }
        let total = self.dag.node(op, from.lane(), args);
        let is_signed = matches!(reduction, Reduction::Min(Sign::Signed) | Reduction::Max(Sign::Signed));
        Ok(self.dag.resize(total, ty, if is_signed { Extend::Sign } else { Extend::Zero }))
    }

    fn shift(&mut self, rows: Rows, [left, right]: [Option<Rows>; 2], ty: Ty, args: &[Node]) -> Result<Node, Fault> {
        let &[value, amount] = args else { return Err(Fault::Types) };
        let bits = i64::from(ty.lane_bits());
        // Only the low byte of an amount counts.
        let by_constant = match self.as_uniform(amount).map(|amount| i64::from(amount as i8)) {
            Some(distance) if (0..bits).contains(&distance) => left.zip(Some(distance)),
            Some(distance) if (-bits..0).contains(&distance) => right.zip(Some(-distance)),
            _ => None,
        };
        match by_constant {
            Some((_, 0)) if rows[0] != table::NONE && self.dag.ty(value) == ty => Ok(value),
            Some((rows, distance)) => {
                let distance = self.dag.index(distance);
                self.row(sized(rows, ty)?, ty, &[value, distance])
            }
            None if rows[0] == table::NONE => Err(Fault::Range(0, bits - 1)),
            None => self.row(sized(rows, ty)?, ty, args),
        }
    }

    /// A constant that is the same in each lane that is defined.
    fn as_uniform(&self, value: Node) -> Option<i64> {
        self.dag.as_const(value).or_else(|| {
            let mut lanes = self.dag.as_const_lanes(value)?.into_iter().flatten();
            lanes.next().filter(|&first| lanes.all(|lane| lane == first))
        })
    }

    /// A scalar integer of 32 or 64 bits is converted in its own register.
    fn convert(
        &mut self,
        rows: Rows,
        general: [Family; 2],
        [integer, float]: [Ty; 2],
        ty: Ty,
        args: &[Node],
    ) -> Result<Node, Fault> {
        self.require(integer.is_int() && float.is_float())?;
        // Clang passes the 16-bit fixed-point conversions as wider ones, and relies on their being done at 16 bits.
        let is_short = float == Ty::F16
            && args.get(1).is_some_and(|&scale| self.dag.as_const(scale).is_some_and(|scale| scale <= 16));
        match integer {
            Ty::I32 | Ty::I64 if is_short && ty == float => self.row(sized(rows, float)?, ty, args),
            Ty::I32 | Ty::I64 if is_short => {
                // The instruction clears the rest of its register.
                let short = self.row(sized(rows, float)?, Ty::I32, args)?;
                Ok(self.dag.resize(short, ty, Extend::Zero))
            }
            Ty::I32 | Ty::I64 => {
                self.row(general[usize::from(integer == Ty::I64)].get(float.min_bits()).ok_or(Fault::Types)?, ty, args)
            }
            _ => self.row(sized(rows, float)?, ty, args),
        }
    }

    /// A doubleword as a vector of one lane: half of the vector that it comes from, if there is one.
    fn as_half(&mut self, scalar: Node) -> Node {
        let half = Ty::I64.by(1);
        match self.dag.as_op(scalar, Op::ExtractLane).map(|[vector, index]| (vector, self.dag.as_const(index))) {
            Some((vector, Some(index @ 0..2))) if self.dag.ty(vector) == Ty::I64.by(2) => {
                self.dag.part(vector, half, index as u32)
            }
            _ => self.dag.splat(half, scalar),
        }
    }

    /// An integer as the float with its bits, which is taken from its vector directly if it is a lane.
    fn in_vector_bank(&mut self, value: Node) -> Node {
        let float = Ty::float(self.dag.ty(value).lane_bits());
        match self.dag.as_op(value, Op::ExtractLane) {
            Some([vector, index]) => {
                let floats = self.dag.bitcast(vector, self.dag.ty(vector).with_lane(float));
                self.dag.node(Op::ExtractLane, float, &[floats, index])
            }
            None => self.dag.bitcast(value, float),
        }
    }

    /// Checks the operands against the row, and moves integers to the bank that it wants them in.
    fn operands(&mut self, opcode: Opcode, args: &[Node]) -> Result<Nodes, Fault> {
        if let Some(missing) = TABLE.missing_feature(opcode, self.target.features) {
            return Err(Fault::Feature(missing));
        }
        let specs = TABLE
            .operands(opcode)
            .iter()
            .enumerate()
            .filter(|(_, spec)| !spec.register().is_some_and(|register| register.is_def()));
        self.require(specs.clone().count() == args.len())?;
        let checked = specs.zip(args).map(|((index, spec), &arg)| {
            let ty = self.dag.ty(arg);
            match spec.register {
                None if self.dag.as_const(arg).is_some_and(|value| TABLE.accepts(opcode, index, value)) => Ok(arg),
                None => {
                    Err(TABLE.range(opcode, index).map_or(Fault::Types, |(least, most, _)| Fault::Range(least, most)))
                }
                Some((_, class::X)) => self.require(matches!(ty, Ty::I32 | Ty::I64)).map(|()| arg),
                Some(_) if matches!(ty, Ty::I16 | Ty::I32 | Ty::I64) => Ok(self.in_vector_bank(arg)),
                Some(_) => self.require(!ty.is_scalable() && self.dag.is_legal_type(ty)).map(|()| arg),
            }
        });
        checked.collect()
    }

    fn row(&mut self, opcode: Opcode, ty: Ty, args: &[Node]) -> Result<Node, Fault> {
        let args = self.operands(opcode, args)?;
        let is_general = TABLE.operands(opcode)[0].register.is_some_and(|(_, class)| class == class::X);
        let held =
            if matches!(ty, Ty::I16 | Ty::I32 | Ty::I64) && !is_general { Ty::float(ty.lane_bits()) } else { ty };
        self.require(!held.is_scalable() && self.dag.is_legal_type(held) && held.is_scalar_int() == is_general)?;
        let value = self.dag.machine(opcode, held, &args);
        Ok(self.dag.bitcast(value, ty))
    }

    fn access(&mut self, call: &IntrinsicCall, transfer: Transfer, count: u8) -> Result<Nodes, Fault> {
        let vectors = if call.results.is_empty() {
            call.args.iter().take(count.into()).map(|&arg| self.dag.ty(arg)).collect()
        } else {
            call.results.to_vec()
        };
        let ty = *vectors.first().ok_or(Fault::Types)?;
        let has_address = call.args.last().is_some_and(|&address| self.dag.ty(address) == self.dag.pointer);
        self.require(self.is_register(ty) && vectors == vec![ty; count.into()] && has_address)?;
        let mem = Mem::new(ty, (ty.lane_bits() / 8).ilog2() as u8);
        let (tuple, is_load) = match transfer {
            Transfer::Load | Transfer::Store => {
                let op = if transfer == Transfer::Load {
                    Op::LoadInterleaved(count, mem)
                } else {
                    Op::StoreInterleaved(count, mem)
                };
                self.require(op.address_index() == Some(call.args.len() - 1))?;
                (self.dag.node(op, Ty::NONE, call.args), op.is_load())
            }
            Transfer::Whole(family) | Transfer::Lane(family) => {
                let opcode =
                    sized([family; 2], if transfer == Transfer::Lane(family) { filling(ty, 128) } else { ty })?;
                let args = self.operands(opcode, call.args)?;
                (self.dag.machine(opcode, Ty::NONE, &args), TABLE.traits(opcode).contains(sieve_isa::Traits::LOADS))
            }
        };
        self.require(is_load != call.results.is_empty())?;
        Ok((0..call.results.len()).map(|index| self.dag.proj(tuple, index, ty)).collect())
    }
}
