//! The intrinsics of `arm_sve.h`.
//!
//! One that means an ordinary operation becomes that operation, under a `Select` if it merges, so that every combine
//! applies to it. The others become rows. A declaration may have any type, so each form checks its operands.

mod memory;
mod table;

use sieve_dag::{Dag, Extend, FCond, Flags, IntrinsicCall, Kind, Node, Nodes, Op, Reduction, Sign, Ty};
use sieve_ir::AttrFlags;
use sieve_isa::{Family, Features, Link, Opcode};
use sieve_machine::{Bank, Target};
use table::{Form, Special};

use super::{ALL, GRANULE, Own, container_bits, forms, is_packed, packed, rules, test};
use crate::{Subtarget, TABLE, feature, op};

/// Marks an id whose inactive lanes are arbitrary.
const LOOSE: u32 = 1 << 16;

pub fn intrinsic_id(mut name: &str) -> Option<u32> {
    let is_type = |word: &str| {
        word.starts_with("nxv") || word.strip_prefix(['i', 'p']).is_some_and(|rest| rest.parse::<u32>().is_ok())
    };
    while let Some((stem, _)) = name.rsplit_once('.').filter(|&(_, last)| is_type(last)) {
        name = stem;
    }
    let (name, loose) = name.strip_suffix(".u").map_or((name, 0), |name| (name, LOOSE));
    let index = table::BASE.iter().chain(table::SVE2).position(|entry| entry.0 == name)?;
    Some(index as u32 | loose)
}

pub fn intrinsic(t: &Subtarget, dag: &mut Dag, id: u32, call: &IntrinsicCall) -> Result<Nodes, String> {
    let index = (id & !LOOSE) as usize;
    let (&(stem, form), needs) = match table::BASE.get(index) {
        Some(entry) => (entry, feature::SVE),
        None => (&table::SVE2[index - table::BASE.len()], feature::SVE2),
    };
    let ty = call.results.first().copied().unwrap_or(Ty::NONE);
    let mut builder = Builder { t, dag, stem, args: call.args, ty, is_loose: id & LOOSE != 0 };
    let built = builder.require(needs).and_then(|()| match form {
        Form::Interleaved(kind, count) => builder.interleaved(kind, count),
        _ => builder.build(form).map(|node| (ty != Ty::NONE).then_some(node).into_iter().collect()),
    });
    built.map_err(|fault| match fault {
        Fault::Types => format!("the intrinsic `{}` with these types", call.name),
        Fault::Feature(feature) => format!("the intrinsic `{}` without the feature `{feature}`", call.name),
        Fault::Range(range) => format!("the intrinsic `{}` with an immediate that is not {range}", call.name),
    })
}

enum Fault {
    Types,
    Feature(&'static str),
    Range(String),
}

type Built<T = Node> = Result<T, Fault>;

fn ensure(holds: bool) -> Built<()> {
    if holds { Ok(()) } else { Err(Fault::Types) }
}

struct Builder<'a, 'dag> {
    t: &'a Subtarget,
    dag: &'a mut Dag<'dag>,
    stem: &'static str,
    args: &'a [Node],
    ty: Ty,
    is_loose: bool,
}

impl Builder<'_, '_> {
    fn require(&self, needs: Features) -> Built<()> {
        TABLE.feature_names(needs.without(self.t.features)).next().map_or(Ok(()), |name| Err(Fault::Feature(name)))
    }

    fn operands<const N: usize>(&self) -> Built<[Node; N]> {
        self.args.try_into().map_err(|_| Fault::Types)
    }

    /// The operands, which must have these types.
    fn typed<const N: usize>(&self, types: [Ty; N]) -> Built<[Node; N]> {
        let operands = self.operands::<N>()?;
        ensure(
            operands.map(|it| self.dag.ty(it)) == types
                && types.iter().all(|&ty| !ty.is_vector() || self.is_register(ty)),
        )?;
        Ok(operands)
    }

    fn is_register(&self, ty: Ty) -> bool {
        ty.is_scalable() && self.dag.is_legal_type(ty)
    }

    fn arg_ty(&self, index: usize) -> Ty {
        self.args.get(index).map_or(Ty::NONE, |&arg| self.dag.ty(arg))
    }

    fn immediate(&self, node: Node, max: i64) -> Built<i64> {
        let value = self.dag.as_const(node).filter(|value| !self.dag.ty(node).is_vector() && (0..=max).contains(value));
        value.ok_or_else(|| Fault::Range(format!("from 0 to {max}")))
    }

    /// The variant for the result's lanes, or else for those of the last vector among the operands.
    fn sized(&self, family: Family) -> Built<Opcode> {
        let types = [self.ty].into_iter().chain(self.args.iter().rev().map(|&arg| self.dag.ty(arg)));
        let ty = types.into_iter().find(|&ty| self.is_register(ty)).ok_or(Fault::Types)?;
        family.get(if ty.is_mask() { container_bits(ty) } else { ty.lane_bits() }).ok_or(Fault::Types)
    }

    fn bank(&self, ty: Ty) -> Option<Bank> {
        match ty {
            _ if ty.is_vector() => {
                self.is_register(ty).then_some(if ty.is_mask() { Bank::Predicate } else { Bank::Vector })
            }
            Ty::I8 | Ty::I16 | Ty::I32 | Ty::I64 => Some(Bank::Integer),
            Ty::F16 | Ty::BF16 | Ty::F32 | Ty::F64 => Some(Bank::Vector),
            _ => None,
        }
    }

    /// Checks the operands against a row, and widens narrow scalars.
    fn checked(&mut self, opcode: Opcode, ty: Ty, args: &[Node]) -> Built<Nodes> {
        self.require(TABLE.features(opcode))?;
        let specs = TABLE.operands(opcode);
        let defs = specs.iter().take_while(|spec| spec.register().is_some_and(|it| it.is_def())).count();
        ensure(specs.len() == defs + args.len() && defs == usize::from(ty != Ty::NONE))?;
        let bank = |index: usize| specs[index].register().map(|it| self.t.classes()[it.class.index()].bank);
        ensure(defs == 0 || bank(0) == self.bank(ty))?;
        for (index, &arg) in (defs..).zip(args) {
            if bank(index).is_some() {
                ensure(bank(index) == self.bank(self.dag.ty(arg)))?;
            } else if !matches!(self.dag.op(arg), Op::Const(value) if TABLE.accepts(opcode, index, value)) {
                let (min, max, step) = TABLE.range(opcode, index).unwrap_or((0, ALL, 1));
                let steps = if step == 1 { String::new() } else { format!(" in steps of {step}") };
                return Err(Fault::Range(format!("from {min} to {max}{steps}")));
            }
        }
        let widened = |&arg: &Node| {
            if matches!(self.dag.ty(arg), Ty::I8 | Ty::I16) { self.dag.resize(arg, Ty::I32, Extend::Any) } else { arg }
        };
        Ok(args.iter().map(widened).collect())
    }

    fn row(&mut self, opcode: Opcode, args: &[Node]) -> Built {
        let mut args = self.checked(opcode, self.ty, args)?;
        let is_prefixed = |index: usize| matches!(TABLE.operands(opcode).get(index + 1), Some(spec) if matches!(spec.link, Link::Prefixed(_)));
        match args[..] {
            // With nothing to keep, the source is the best register to overwrite.
            [kept, mask, source]
                if is_prefixed(0)
                    && self.dag.ty(mask).is_mask()
                    && (self.dag.is_undef(kept) || self.dag.is_all_ones(mask)) =>
            {
                args[0] = source;
            }
            [mask, _, second]
                if is_prefixed(1)
                    && self.dag.ty(second) == self.ty
                    && (self.is_loose || self.dag.is_all_ones(mask)) =>
            {
                return Ok(self.dag.node(Own::Loose(opcode).op(), self.ty, &args));
            }
            _ => {}
        }
        let wide = if matches!(self.ty, Ty::I8 | Ty::I16) { Ty::I32 } else { self.ty };
        let result = self.dag.machine(opcode, wide, &args);
        Ok(if wide == self.ty { result } else { self.dag.resize(result, self.ty, Extend::Any) })
    }

    fn family(&mut self, family: Family) -> Built {
        self.row(self.sized(family)?, self.args)
    }

    fn operation(&mut self, op: Op, args: &[Node]) -> Built {
        let (ty, from) = (self.ty, self.dag.ty(args[0]));
        let wants_floats = matches!(
            op,
            Op::FAdd
                | Op::FSub
                | Op::FMul
                | Op::FDiv
                | Op::Fma
                | Op::FMin(_)
                | Op::FMax(_)
                | Op::FAbs
                | Op::FNeg
                | Op::FSqrt
                | Op::FRound(_)
                | Op::FloatToIntSat(..)
        );
        let converts = matches!(op, Op::IntToFloat(_) | Op::FloatToIntSat(..));
        ensure(
            from.kind() == if wants_floats { Kind::Float } else { Kind::Int }
                && !from.is_mask()
                && self.is_register(ty),
        )?;
        ensure(if converts {
            ty.as_int() == from.as_int() && ty.is_int() == wants_floats && ty.kind() != Kind::BFloat
        } else {
            ty == from
        })?;
        ensure(!matches!(op, Op::ByteSwap if ty.lane_bits() == 8))?;
        Ok(self.dag.node(op, ty, args))
    }

    fn merge(&mut self, mask: Node, value: Node, kept: Node) -> Node {
        if self.is_loose { value } else { self.dag.select(mask, value, kept) }
    }

    /// Where exceptions are observed, floating point keeps its predicate, so that inactive lanes raise none.
    fn strict_row(&self, form: Form) -> Option<Opcode> {
        let (ty, from) = (self.ty, self.arg_ty(2));
        (self.dag.context.attributes().has(AttrFlags::STRICT_FP) && (from.is_float() || ty.is_float())).then_some(())?;
        match form {
            Form::Merging(op) => forms::binary(op)?.merging.get(ty.lane_bits()),
            Form::Reversed(op) => forms::reversed(forms::binary(op)?.merging.get(ty.lane_bits())?),
            Form::Unary(op) => forms::unary(op, ty, from),
            Form::MultiplyAdd { addend, negates } => {
                forms::multiply_add(true, negates[0], negates[1])[usize::from(addend != 0)].get(ty.lane_bits())
            }
            Form::CompareFloats(cond) => self
                .sized(match cond {
                    FCond::Oeq => op::FCMEQ_PPZZ,
                    FCond::Une => op::FCMNE_PPZZ,
                    FCond::Oge => op::FCMGE_PPZZ,
                    FCond::Ogt => op::FCMGT_PPZZ,
                    _ => op::FCMUO_PPZZ,
                })
                .ok(),
            _ => None,
        }
    }

    fn build(&mut self, form: Form) -> Built {
        let (ty, mask) = (self.ty, self.ty.as_mask());
        if let Some(opcode) = self.strict_row(form) {
            return self.row(opcode, self.args);
        }
        match form {
            Form::Row(family) => self.family(family),
            Form::Exact(opcode) => self.row(opcode, self.args),
            Form::DataOrMasks(_, masks) if ty.is_mask() => {
                // The result of such a row would count as clean.
                let [a, b] = self.typed([ty, ty])?;
                let bytes = [a, b].map(|it| self.dag.reinterpret(it, ty.with_lanes(16)));
                let result = self.dag.machine(self.sized(masks)?, ty.with_lanes(16), &bytes);
                Ok(self.dag.reinterpret(result, ty))
            }
            Form::DataOrMasks(data, _) => self.family(data),
            Form::Doubled(family) => self.row(family.get(2 * ty.lane_bits()).ok_or(Fault::Types)?, self.args),
            Form::While(narrow, wide) => self.family(if self.arg_ty(0) == Ty::I64 { wide } else { narrow }),
            Form::Guarded(family, op) => {
                let [governing, a, b] = self.typed([mask, ty, self.arg_ty(2)])?;
                let is_defined = |&it: &i64| {
                    if matches!(op, Op::Div(_)) { it > 0 } else { (0..ty.lane_bits().into()).contains(&it) }
                };
                let Some(constant) = self.dag.as_const(b).filter(is_defined) else { return self.family(family) };
                let constant = self.dag.constant(ty, constant);
                let value = self.operation(op, &[a, constant])?;
                Ok(self.merge(governing, value, a))
            }
            Form::RowOrConstant(family, with_constant) => {
                let [governing, a, b] = self.typed([mask, ty, ty])?;
                let Some(amount) = self.dag.as_const(b).filter(|it| (0..ty.lane_bits().into()).contains(it)) else {
                    return self.family(family);
                };
                let amount = self.dag.constant(Ty::I32, amount);
                self.row(self.sized(with_constant)?, &[governing, a, amount])
            }
            Form::Plain(op) => self.plain(op),
            Form::Merging(op) | Form::Reversed(op) => {
                let [governing, a, b] = self.typed([mask, ty, ty])?;
                let value = self.operation(op, &if matches!(form, Form::Merging(_)) { [a, b] } else { [b, a] })?;
                Ok(self.merge(governing, value, a))
            }
            Form::Unary(op) => {
                let [kept, governing, source] = self.typed([ty, mask, self.arg_ty(2)])?;
                let value = match op {
                    Op::FloatToIntSat(sign, _) => {
                        self.operation(Op::FloatToIntSat(sign, ty.lane_bits() as u16), &[source])?
                    }
                    Op::Popcount if self.arg_ty(2).as_int() == ty => {
                        let bits = self.dag.bitcast(source, ty);
                        self.operation(op, &[bits])?
                    }
                    _ => self.operation(op, &[source])?,
                };
                Ok(self.merge(governing, value, kept))
            }
            Form::MultiplyAdd { addend, negates } => {
                let [governing, x, y, z] = self.typed([mask, ty, ty, ty])?;
                let [a, b, c] = if addend == 0 { [y, z, x] } else { [x, y, z] };
                let value = if self.stem.starts_with('f') {
                    let mut negated =
                        |value, negates| if negates { self.operation(Op::FNeg, &[value]) } else { Ok(value) };
                    let (b, c) = (negated(b, negates[0])?, negated(c, negates[1])?);
                    self.operation(Op::Fma, &[a, b, c])?
                } else {
                    let product = self.operation(Op::Mul, &[a, b])?;
                    self.operation(if negates[0] { Op::Sub } else { Op::Add }, &[c, product])?
                };
                Ok(self.merge(governing, value, x))
            }
            Form::Compare(cond) => self.compare(Op::Cmp(cond), Kind::Int, None),
            Form::CompareFloats(cond) => self.compare(Op::FCmp(cond), Kind::Float, None),
            Form::CompareWide(family, cond) => {
                let ([_, _, wide], narrow) = (self.operands()?, self.arg_ty(1));
                let fits = |&it: &i64| {
                    if cond.sign() == Some(Sign::Unsigned) {
                        it as u64 <= narrow.lane_mask()
                    } else {
                        narrow.is_int() && narrow.wrap(it) == it
                    }
                };
                match self.dag.as_const(wide).filter(fits) {
                    Some(constant) => self.compare(Op::Cmp(cond), Kind::Int, Some(constant)),
                    None => self.family(family),
                }
            }
            Form::Logic { op, inverts_second, inverts_result } => {
                let [governing, a, b] = self.typed([mask; 3])?;
                let b = if inverts_second { self.dag.not(b) } else { b };
                let value = self.dag.binary(op, a, b);
                let value = if inverts_result { self.dag.not(value) } else { value };
                Ok(self.dag.and(governing, value))
            }
            Form::Reduce(family, how) => self.reduce(family, how),
            Form::Tests(which) => {
                let [governing, tested] = self.typed([self.arg_ty(0).as_mask(); 2])?;
                ensure(self.is_register(self.arg_ty(0)))?;
                Ok(test(self.dag, which, governing, tested, Ty::I1))
            }
            Form::Contiguous(kind) => self.contiguous(kind),
            Form::Scattered { kind, sign, is_index } => self.scattered(kind, Some((sign, is_index))),
            Form::FromBases(kind) => self.scattered(kind, None),
            Form::Own(special) => self.special(special),
            Form::Interleaved(..) => Err(Fault::Types),
        }
    }

    fn plain(&mut self, op: Op) -> Built {
        let ty = self.ty;
        ensure(self.is_register(ty))?;
        match op {
            Op::Step if ty.is_int() => self.typed([ty.lane(); 2]).map(drop)?,
            Op::LanesBelow(_) if ty.is_mask() => self.typed([Ty::I64; 2]).or(self.typed([Ty::I32; 2])).map(drop)?,
            Op::ExtendHalf(..) if ty.is_int() && ty.lane_bits() > 8 => {
                self.typed([packed(Ty::int(ty.lane_bits() / 2))]).map(drop)?
            }
            Op::Reverse => self.typed([ty]).map(drop)?,
            Op::Interleave(_) | Op::Deinterleave(_) => self.typed([ty; 2]).map(drop)?,
            Op::AddSat(_) | Op::SubSat(_) => return self.operation(op, &self.typed([ty; 2])?),
            _ => return Err(Fault::Types),
        }
        Ok(self.dag.node(op, ty, self.args))
    }

    fn compare(&mut self, op: Op, kind: Kind, constant: Option<i64>) -> Built {
        let data = self.arg_ty(1);
        let [governing, a, b] =
            self.typed([data.as_mask(), data, if constant.is_some() { self.arg_ty(2) } else { data }])?;
        ensure(data.kind() == kind && is_packed(data) && data.is_scalable())?;
        let b = constant.map_or(b, |constant| self.dag.constant(data, constant));
        let holds = self.dag.node(op, data.as_mask(), &[a, b]);
        Ok(self.dag.and(governing, holds))
    }

    fn reduce(&mut self, family: Family, how: Reduction) -> Built {
        let data = self.arg_ty(1);
        let [mask, vector] = self.typed([data.as_mask(), data])?;
        ensure(data.is_int() && data.is_scalable() && is_packed(data))?;
        if how == Reduction::Add && data.lane_bits() < 64 {
            let sum = self.dag.machine(self.sized(family)?, Ty::F64, self.args);
            return Ok(self.dag.bitcast(sum, Ty::I64));
        }
        let identity = self.dag.reduction_identity(how, data);
        let active = self.dag.select(mask, vector, identity);
        Ok(self.dag.node(Op::Reduce(how), data.lane(), &[active]))
    }

    fn special(&mut self, special: Special) -> Built {
        let (ty, mask, bytes) = (self.ty, self.ty.as_mask(), Ty::I1.by_scalable(16));
        let by_scalar = |[integer, float]: [Family; 2], scalar: Ty| if scalar.is_float() { float } else { integer };
        ensure(!ty.is_vector() || self.is_register(ty) || (ty.is_mask() && special == Special::FromBytes))?;
        Ok(match special {
            Special::AndNot => {
                let [governing, a, b] = self.typed([mask, ty, ty])?;
                ensure(ty.is_int())?;
                let others = self.dag.not(b);
                let value = self.operation(Op::And, &[a, others])?;
                self.merge(governing, value, a)
            }
            Special::Negate | Special::Not | Special::ZeroExtend(_) => {
                let [kept, governing, source] = self.typed([ty, mask, ty])?;
                ensure(ty.is_int() && ty.is_vector())?;
                let value = match special {
                    Special::Negate => self.dag.neg(source),
                    Special::ZeroExtend(bits) => self.dag.extend_low(source, bits.into(), Extend::Zero),
                    _ => self.dag.not(source),
                };
                self.merge(governing, value, kept)
            }
            Special::Select => self.dag.node(Op::Select, ty, &self.typed([mask, ty, ty])?),
            Special::Broadcast if ty.is_vector() => self.dag.node(Op::Splat, ty, &self.typed([ty.lane()])?),
            Special::MergeBroadcast if ty.is_vector() => {
                let [kept, governing, scalar] = self.typed([ty, mask, ty.lane()])?;
                let value = self.dag.splat(ty, scalar);
                self.dag.select(governing, value, kept)
            }
            Special::BroadcastQuad if is_packed(ty) && ty.is_vector() => {
                let [vector, index] = self.typed([ty, Ty::I64])?;
                if self.immediate(index, 3).is_ok() {
                    return self.row(op::DUP_ZZX_Q, self.args);
                }
                let words = packed(Ty::I64);
                let (numbers, first) = (self.dag.lane_numbers(words), self.dag.shl_imm(index, 1));
                let (parity, first) = (self.dag.and_imm(numbers, 1), self.dag.splat(words, first));
                let indices = self.dag.add(parity, first);
                self.row(op::TBL_ZZZ_D, &[vector, indices])?
            }
            Special::Address(shift) => {
                let [bases, offsets] = self.typed([ty; 2])?;
                let shift = self.dag.constant(Ty::I32, shift.into());
                self.row(self.sized(op::ADR_ZZZ)?, &[bases, offsets, shift])?
            }
            Special::Extract if is_packed(ty) && ty.is_vector() => {
                let [a, b, start] = self.typed([ty, ty, Ty::I32])?;
                let lane = i64::from(ty.lane_bits() / 8);
                let start = self.dag.constant(Ty::I32, self.immediate(start, 255 / lane)? * lane);
                self.row(op::EXT_ZZI, &[a, b, start])?
            }
            Special::Insert => self.family(by_scalar([op::INSR_ZR, op::INSR_ZV], ty))?,
            Special::LastLane(false) => self.family(by_scalar([op::LASTA_RPZ, op::LASTA_VPZ], ty))?,
            Special::LastLane(true) => self.family(by_scalar([op::LASTB_RPZ, op::LASTB_VPZ], ty))?,
            Special::ConditionalLast(false) => self.family(by_scalar([op::CLASTA_RPZ, op::CLASTA_VPZ], ty))?,
            Special::ConditionalLast(true) => self.family(by_scalar([op::CLASTB_RPZ, op::CLASTB_VPZ], ty))?,
            Special::Pattern if ty.is_mask() => {
                let pattern = self.immediate(self.operands::<1>()?[0], ALL)?;
                let exact = self.dag.vscale.exact().map(|vscale| vscale * ty.min_lanes());
                if pattern == ALL || (exact.is_some() && exact == pattern_length(pattern)) {
                    self.dag.constant(ty, -1)
                } else {
                    self.family(op::PTRUE)?
                }
            }
            Special::Count(bits) => {
                let [pattern] = self.operands()?;
                if self.immediate(pattern, ALL)? == ALL {
                    return Ok(self.dag.node(Op::VScale((GRANULE / u32::from(bits)).into()), Ty::I64, &[]));
                }
                let once = self.dag.constant(Ty::I32, 1);
                self.row(op::CNT_X.of(bits.into()), &[pattern, once])?
            }
            Special::CountActive if self.is_register(self.arg_ty(0)) => {
                let [governing, counted] = self.typed([self.arg_ty(0).as_mask(); 2])?;
                let active = self.dag.and(governing, counted);
                self.dag.node(Op::CountLanes, Ty::I64, &[active])
            }
            Special::ToBytes if self.is_register(self.arg_ty(0)) => match self.typed([self.arg_ty(0).as_mask()])? {
                [source] if self.dag.ty(source) == bytes => source,
                [source] if self.dag.is_zero(source) => self.dag.constant(bytes, 0),
                source => self.dag.node(Own::ToBytes.op(), bytes, &source),
            },
            Special::FromBytes if self.is_register(ty) && ty.is_mask() => {
                let [source] = self.typed([bytes])?;
                rules::narrowed_mask(self.dag, source, ty).unwrap_or_else(|| self.dag.reinterpret(source, ty))
            }
            Special::MaskHalf(nth) if ty.is_mask() => {
                let [source] = self.typed([ty.with_lanes(2 * ty.min_lanes())])?;
                self.dag.part(source, ty, nth.into())
            }
            _ => return Err(Fault::Types),
        })
    }

    fn pinned(&mut self, own: Own, ty: Ty, args: &[Node], flags: Flags) -> Node {
        self.dag.node_with(own.op(), ty, args, flags)
    }
}

/// The number of lanes that a `vl` pattern asks for.
fn pattern_length(pattern: i64) -> Option<u32> {
    match pattern {
        1..=8 => Some(pattern as u32),
        9..=13 => Some(1 << (pattern - 5)),
        _ => None,
    }
}
