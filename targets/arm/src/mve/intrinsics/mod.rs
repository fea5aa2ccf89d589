//! The `llvm.arm.mve.*` intrinsics.
//!
//! A predicated one becomes a select between the unpredicated operation and the inactive lanes, which selection joins
//! again, so that every rule about either applies. Only what has no single vector result is a predicated row at once.

mod special;
mod table;

use sieve_dag::{Dag, IntrinsicCall, Node, Nodes, Op, TargetIntrinsic, Ty};
use sieve_isa::{Family, Features, Opcode, Traits};
use smallvec::{SmallVec, smallvec};

use self::table::{INTRINSICS, Meaning};
use super::nodes::{VECTOR_BITS, from_word, imm, predicated, row, word_of};
use super::sums::starting_from_zero;
use crate::{Arm, TABLE, class, feature};

type Built = Result<Nodes, String>;

pub fn intrinsic_id(name: &str) -> Option<TargetIntrinsic> {
    let mut name = name.strip_prefix("llvm.arm.mve.")?;
    let is_type = |word: &str| {
        matches!(word.as_bytes(), [b'v' | b'p' | b'i' | b'f', b'0'..=b'9', ..]) && !matches!(word, "i2v" | "v2i")
    };
    while let Some((start, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = start;
    }
    let plain = name.strip_suffix(".predicated");
    let key = plain.unwrap_or(name);
    let index = INTRINSICS.binary_search_by_key(&key.strip_prefix('v').unwrap_or(key), |entry| entry.0).ok()?;
    (plain.is_none() || INTRINSICS[index].1.contains('m'))
        .then_some(TargetIntrinsic(2 * index as u32 + u32::from(plain.is_some())))
}

pub fn intrinsic(arm: &Arm, dag: &mut Dag, call: &IntrinsicCall, id: TargetIntrinsic) -> Built {
    let features = arm.features;
    let (_, letters, meaning) = INTRINSICS[id.0 as usize / 2];
    let built = if features.has(feature::MVE) {
        Call::read(features, dag, call, letters, id.0 % 2 == 1)
    } else {
        Err(needs("mve"))
    };
    let results = built.and_then(|call| call.build(dag, meaning)).and_then(|results| {
        if results.iter().map(|&result| dag.ty(result)).eq(call.results.iter().copied()) {
            Ok(results)
        } else {
            Err(wrong_types())
        }
    });
    results.map_err(|problem| format!("`{}` {problem}", call.name))
}

fn needs(feature: &str) -> String {
    format!("without the feature `{feature}`")
}

fn wrong_types() -> String {
    "with these types".into()
}

/// A call's arguments, checked and sorted by their letters.
#[derive(Clone)]
pub struct Call<'a> {
    features: Features,
    results: &'a [Ty],
    registers: Nodes,
    immediate: Option<i64>,
    constants: SmallVec<[i64; 2]>,
    flags: usize,
    mask: Option<Node>,
    inactive: Option<Node>,
    /// The widest lane among the vectors.
    bits: u32,
}

fn fills_register(ty: Ty) -> bool {
    ty.is_fixed_vector() && ty.min_bits() == VECTOR_BITS && matches!(ty.lane_bits(), 8..=64) && ty.lane() != Ty::BF16
}

fn is_predicate(ty: Ty) -> bool {
    ty.is_mask() && matches!(ty.fixed_lanes(), Some(2 | 4 | 8 | 16))
}

impl<'a> Call<'a> {
    fn read(
        features: Features,
        dag: &mut Dag,
        call: &IntrinsicCall<'a>,
        letters: &str,
        is_predicated: bool,
    ) -> Result<Self, String> {
        let letters = letters.bytes().filter(|letter| is_predicated || !b"mx".contains(letter));
        let is_possible =
            |&ty: &Ty| fills_register(ty) || is_predicate(ty) || matches!(ty, Ty::I32 | Ty::I64 | Ty::F16 | Ty::F32);
        if letters.clone().count() != call.args.len() || !call.results.iter().all(is_possible) {
            return Err(wrong_types());
        }
        let types = call.args.iter().map(|&arg| dag.ty(arg)).chain(call.results.iter().copied());
        let bits = types.filter(|&ty| fills_register(ty)).map(Ty::lane_bits).max().unwrap_or(0);
        let (registers, constants) = Default::default();
        let mut read = Call {
            features,
            results: call.results,
            registers,
            immediate: None,
            constants,
            flags: 0,
            mask: None,
            inactive: None,
            bits,
        };
        for (position, (letter, &arg)) in (1..).zip(letters.zip(call.args)) {
            let ty = dag.ty(arg);
            let constant = |most: i64| match dag.as_const(arg).filter(|_| ty == Ty::I32) {
                Some(value) if most == i64::MAX || (0..=most).contains(&value) => Ok(value),
                Some(value) => Err(format!("with {value} as argument {position}, which must be from 0 to {most}")),
                None => Err(format!("with argument {position} not a constant")),
            };
            match letter {
                b'v' | b'a' if fills_register(ty) => read.registers.push(arg),
                b'r' if ty == Ty::I32 => read.registers.push(arg),
                b'p' if is_predicate(ty) => read.registers.push(arg),
                b's' if matches!(ty, Ty::F16 | Ty::F32) => read.registers.push(word_of(dag, arg)),
                b'x' if call.results.first() == Some(&ty) => {}
                b'm' if is_predicate(ty) => read.mask = Some(arg),
                b'i' => read.immediate = Some(constant(i64::MAX)?),
                b'q' => read.immediate = Some(90 * constant(3)?),
                b'o' => read.immediate = Some(90 + 180 * constant(1)?),
                b'k' => read.constants.push(constant(i64::MAX)?),
                b'f' => read.flags = 2 * read.flags + constant(1)? as usize,
                _ => return Err(wrong_types()),
            }
            read.inactive = read.inactive.or(matches!(letter, b'a' | b'x').then_some(arg));
        }
        Ok(read)
    }

    fn build(&self, dag: &mut Dag, meaning: Meaning) -> Built {
        match meaning {
            Meaning::Ops(ops) => self.ordinary(dag, ops[self.flags], &self.registers),
            Meaning::Rows(families) => self.row(dag, self.sized(families.get(self.flags).copied())?),
            Meaning::Row(opcode) => self.row(dag, opcode),
            Meaning::ByKind(integer, float) => {
                self.build(dag, if dag.ty(self.registers[0]).is_float() { *float } else { *integer })
            }
            Meaning::Special(build) => build(self, dag),
        }
    }

    fn sized(&self, family: Option<Family>) -> Result<Opcode, String> {
        family.and_then(|family| family.get(self.bits)).ok_or_else(|| "with these types and flags".into())
    }

    fn result(&self) -> Result<Ty, String> {
        if let [ty] = *self.results { Ok(ty) } else { Err(wrong_types()) }
    }

    /// The mask with as many lanes as `ty`, and all true if there is none.
    fn mask_for(&self, dag: &mut Dag, ty: Ty) -> Node {
        match self.mask {
            Some(mask) => dag.reinterpret(mask, ty.as_mask()),
            None => dag.truth(ty.as_mask(), true),
        }
    }

    fn merged(&self, dag: &mut Dag, active: Node) -> Built {
        let Some(inactive) = self.inactive.filter(|_| self.mask.is_some()) else { return Ok(smallvec![active]) };
        (dag.ty(inactive) == dag.ty(active)).then_some(()).ok_or_else(wrong_types)?;
        let mask = self.mask_for(dag, dag.ty(active));
        Ok(smallvec![dag.select(mask, active, inactive)])
    }

    fn ordinary(&self, dag: &mut Dag, op: Op, args: &[Node]) -> Built {
        let (ty, is_comparison) = (dag.ty(args[0]), matches!(op, Op::FCmp(_)));
        let result = if is_comparison { ty.as_mask() } else { ty };
        if ty.is_float() && !self.features.has(feature::MVE_FP) {
            return Err(needs("mve.fp"));
        }
        (args.iter().all(|&arg| dag.ty(arg) == ty) && dag.target.supports(op, result, ty))
            .then_some(())
            .ok_or_else(wrong_types)?;
        let active = dag.node(op, result, args);
        self.merged(dag, active)
    }

    fn check_immediate(opcode: Opcode, index: usize, value: i64) -> Result<(), String> {
        match TABLE.range(opcode, index) {
            _ if TABLE.accepts(opcode, index, value) => Ok(()),
            Some((min, max, 1)) => Err(format!("with the immediate {value}, which must be from {min} to {max}")),
            Some((min, max, step)) => {
                Err(format!("with the immediate {value}, which must be from {min} to {max} in steps of {step}"))
            }
            None => Err(format!("with the immediate {value}, which must be 1, 2, 4 or 8")),
        }
    }

    /// The row's inputs, with the immediate where the row has it.
    fn inputs(&self, dag: &mut Dag, opcode: Opcode) -> Result<Nodes, String> {
        if let Some(feature) = TABLE.missing_feature(opcode, self.features) {
            return Err(needs(feature));
        }
        let (specs, mut inputs) = (TABLE.operands(opcode), self.registers.clone());
        let defs = specs.iter().map_while(|spec| spec.register().filter(|operand| operand.is_def()));
        if !defs.clone().map(|def| def.class == class::Q).eq(self.results.iter().map(|&ty| fills_register(ty))) {
            return Err(wrong_types());
        }
        if let Some((index, value)) = specs.iter().position(|spec| spec.register.is_none()).zip(self.immediate) {
            Self::check_immediate(opcode, index, value)?;
            inputs.insert(index - defs.count(), imm(dag, value));
        }
        Ok(inputs)
    }

    fn row(&self, dag: &mut Dag, mut opcode: Opcode) -> Built {
        let mut inputs = self.inputs(dag, opcode)?;
        if let (&[ty], true) = (self.results, TABLE.traits(opcode) - Traits::COMMUTES == Traits::empty())
            && ty.is_vector()
        {
            let active = row(dag, opcode, ty, &inputs);
            return self.merged(dag, active);
        }
        if let Some((plain, dropped)) = starting_from_zero(dag, opcode, &inputs) {
            opcode = plain;
            inputs.drain(..dropped);
        }
        if let Some(mask) = self.mask.filter(|&mask| !dag.is_all_ones(mask)) {
            opcode = predicated(opcode);
            inputs.push(mask);
            inputs.extend(self.inactive);
        }
        let in_register = |ty: Ty| if ty.is_vector() { ty } else { Ty::I32 };
        if let [ty] = *self.results {
            let result = dag.machine(opcode, in_register(ty), &inputs);
            return Ok(smallvec![if ty.is_float() && !ty.is_vector() { from_word(dag, result, ty) } else { result }]);
        }
        let results = dag.machine(opcode, Ty::NONE, &inputs);
        Ok(self.results.iter().enumerate().map(|(index, &ty)| dag.proj(results, index, in_register(ty))).collect())
    }
}
