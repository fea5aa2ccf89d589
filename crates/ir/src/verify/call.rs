//! Calls: their shape, their attributes, and the signatures of intrinsics.

use smallvec::SmallVec;

use super::types::invalid;
use super::{Verifier, require};
use crate::*;

/// The result and argument types with which each intrinsic last passed, since it tends to be called the same way again.
#[derive(Default)]
pub(super) struct Checked(hashbrown::HashMap<Intrinsic, Passed>);

struct Passed {
    result: Type,
    args: SmallVec<[Type; 6]>,
    immediates: SmallVec<[usize; 4]>,
}

impl Verifier {
    pub(super) fn check_call(&mut self, module: &Module, function: Global, body: &Body, inst: Inst) -> Result<()> {
        let (data, call) = (&body[inst], body.call(inst).expect("the detail is a call"));
        let in_bundles: usize =
            body.bundles(inst).map(|(_, operands)| operands.len()).take(self.operand_types.len()).sum();
        let is_indirect = call.callee == Callee::Indirect;
        let fixed_args = call.fixed_args.unwrap_or(0) as usize;
        require!(
            self.operand_types.len() == call.arg_count() + in_bundles + usize::from(is_indirect),
            "the call's operands do not add up"
        );
        require!(fixed_args <= call.arg_count(), "too few arguments");
        require!(
            !is_indirect || self.operand_types.last().is_some_and(|ty| ty.is_ptr()),
            "the callee is not a pointer"
        );
        let has_targets = match (data.opcode, body.targets(inst).len()) {
            (Opcode::Invoke, count) => count == 2 && module.function(function).personality.is_some(),
            (Opcode::CallBr, count) => count > 0 && matches!(call.callee, Callee::Asm(_)),
            (_, count) => count == 0,
        };
        require!(has_targets, "an 'invoke' needs two targets and a personality, and a 'callbr' needs inline assembly");

        let args = &self.operand_types[..call.arg_count()];
        check_attrs(module, call.result_attrs, data.ty)?;
        body.arg_attrs(inst).iter().zip(args).try_for_each(|(&attrs, &ty)| check_attrs(module, attrs, ty))?;
        if call.tail == TailKind::MustTail {
            let returns = body.next_inst(inst).filter(|&next| body[next].opcode == Opcode::Ret);
            let returns_result = |ret| {
                body.operands(ret)
                    .iter()
                    .all(|&value| value == inst.into() || body.constant(value) == Some(Constant::Poison))
            };
            require!(
                returns.is_some_and(returns_result),
                "a 'musttail' call must be followed by a 'ret' of its result"
            );
        }
        match call.callee {
            Callee::Intrinsic(Intrinsic::Target(_)) => Ok(()),
            Callee::Intrinsic(intrinsic) => self.calls.check(module, body, inst, intrinsic, args),
            _ if (data.ty.is_void() || module.is_sized(data.ty)) && args.iter().all(|&ty| module.is_sized(ty)) => {
                Ok(())
            }
            _ => Err(invalid(module, data.opcode.name(), data.ty, args)),
        }
    }
}

/// Checks the attributes that change how a value is passed.
#[inline]
pub(super) fn check_attrs(module: &Module, attrs: Attrs, ty: Type) -> Result<()> {
    if attrs == Attrs::NONE {
        return Ok(());
    }
    let (set, extensions) = (&module[attrs], AttrFlags::ZERO_EXT | AttrFlags::SIGN_EXT);
    require!(
        !set.has(extensions) || (ty.is_int_or_vector() && !set.flags.contains(extensions)),
        "invalid 'zeroext' or 'signext'"
    );
    for attr in set.valued() {
        match attr {
            Attr::Type(kind, pointee) => {
                let is_sized = *kind == TypeAttr::ElementType || module.is_sized(*pointee);
                require!(ty.is_ptr() && is_sized, "'{kind}' needs a pointer to a type with a size");
            }
            Attr::Range(start, _) => {
                require!(ty.lane_type().int_bits() == Some(start.bits()), "'range' has the wrong type")
            }
            _ => {}
        }
    }
    Ok(())
}

impl Checked {
    fn check(&mut self, module: &Module, body: &Body, inst: Inst, intrinsic: Intrinsic, args: &[Type]) -> Result<()> {
        let (result, name) = (body[inst].ty, || intrinsic.name(&module.names));
        // An aggregate's id means something else in another module, so a match with one proves nothing.
        let repeats = |last: &Passed| last.result == result && *last.args == *args && !result.is_aggregate();
        if !self.0.get(&intrinsic).is_some_and(repeats) {
            if intrinsic.overloads(&module.types, result, args).is_none() || !has_valid_types(intrinsic, result, args) {
                return Err(invalid(module, &name(), result, args));
            }
            self.0.insert(
                intrinsic,
                Passed { result, args: args.into(), immediates: intrinsic.immediate_args().collect() },
            );
        }
        let values = body.args(inst);
        for &index in &self.0[&intrinsic].immediates {
            let is_number = matches!(body.constant(values[index]), Some(Constant::Int(_) | Constant::Float(_)));
            require!(is_number, "argument {} of '{}' must be a constant", index + 1, name());
        }
        let immediate = |index: usize| body.as_int(values[index]).map_or(u64::MAX, ApInt::low_u64);
        require!(
            has_valid_immediates(intrinsic, result, args, immediate),
            "a constant argument of '{}' is out of range",
            name()
        );
        Ok(())
    }
}

/// What a signature in the table cannot say.
fn has_valid_types(intrinsic: Intrinsic, result: Type, args: &[Type]) -> bool {
    use Intrinsic::*;
    let holds =
        |whole: Type, part: Type| whole.lane_type() == part.lane_type() && (whole.is_scalable() || !part.is_scalable());
    match intrinsic {
        Bswap | VpBswap => result.lane_bits().is_multiple_of(16),
        SCmp | UCmp => result.lane_bits() >= 2,
        VectorInsert => holds(result, args[1]),
        VectorExtract => holds(args[0], result),
        PartialReduceAdd | PartialReduceFAdd => {
            holds(args[1], result) && holds(result, args[1]) && args[1].lanes().is_multiple_of(result.lanes())
        }
        Memcpy | MemcpyInline | Memmove | Memset | MemsetInline | MemsetPattern => args[2].is_int(),
        ActiveLaneMask => args[0].is_int(),
        Powi | LoadRelative => args[1].is_int(),
        Vscale | CttzElts | ObjectSize | ReadRegister | ReadVolatileRegister | GetDynamicAreaOffset => result.is_int(),
        _ => true,
    }
}

fn has_valid_immediates(intrinsic: Intrinsic, result: Type, args: &[Type], immediate: impl Fn(usize) -> u64) -> bool {
    use Intrinsic::*;
    let is_part = |whole: Type, part: Type, index: u64| {
        let fits = index.saturating_add(part.lanes().into()) <= whole.lanes().into();
        index.is_multiple_of(part.lanes().into()) && (fits || whole.is_scalable() != part.is_scalable())
    };
    match intrinsic {
        VectorInsert => is_part(result, args[1], immediate(2)),
        VectorExtract => is_part(args[0], result, immediate(1)),
        SMulFix | SMulFixSat | SDivFix | SDivFixSat => immediate(2) < result.lane_bits().into(),
        UMulFix | UMulFixSat | UDivFix | UDivFixSat => immediate(2) <= result.lane_bits().into(),
        VectorSpliceLeft | VectorSpliceRight => result.is_scalable() || immediate(2) <= result.lanes().into(),
        IsFpClass => immediate(1) <= 0x3ff,
        Prefetch => immediate(1) < 2 && immediate(2) < 4 && immediate(3) < 2,
        _ => true,
    }
}
