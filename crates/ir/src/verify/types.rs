//! The types that each instruction takes and gives. Constant expressions follow the same rules.

use super::{Verifier, require};
use crate::*;

impl Verifier {
    #[inline]
    pub(super) fn check_types(&mut self, module: &Module, function: Global, body: &Body, inst: Inst) -> Result<()> {
        use Opcode::*;
        let data = &body[inst];
        let (opcode, ty, operands) = (data.opcode, data.ty, &self.operand_types[..]);
        require!(opcode.allowed_flags().contains(data.flags), "'{opcode}' cannot have these flags");
        let targets = || body.targets(inst).len();
        let has_personality = || module.function(function).personality.is_some();
        let valid = match (opcode, data.detail, operands) {
            (Call | Invoke | CallBr, Detail::Call(_), _) => return self.check_call(module, function, body, inst),
            (Load | Store | Fence | CmpXchg | AtomicRmw, Detail::Access(access), _) => {
                check_ordering(opcode, access)?;
                is_valid_access(module, opcode, access, ty, operands)
            }
            (Gep, Detail::Gep(source), _) => {
                let field = |index| body.as_splat_int(body.operand(inst, index)).map(|field| field.low_u64());
                is_valid_gep(module, source, ty, operands, field)
            }
            (Ret | Br | Switch | IndirectBr | Resume | Unreachable, ..) if !ty.is_void() => false,
            (Ret, _, [] | [_]) => {
                let (found, wanted) =
                    (operands.first().copied().unwrap_or_default(), module.function(function).signature.result);
                require!(found == wanted, "the function returns '{}'", module.types.display(wanted));
                true
            }
            (Br, _, []) => targets() == 1,
            (Br, _, [Type::I1]) => targets() == 2,
            (Switch, _, &[value, ref cases @ ..]) => {
                let valid = value.is_int() && targets() == operands.len() && cases.iter().all(|&case| case == value);
                self.sorted.clear();
                for &case in &body.operands(inst)[1..] {
                    let constant = case.as_const().filter(|_| body.as_int(case).is_some());
                    self.sorted
                        .push(constant.ok_or_else(|| Error::new("a case must be an integer constant"))?.as_u32());
                }
                self.sorted.sort_unstable();
                require!(self.sorted.is_sorted_by(|a, b| a < b), "the switch has the same case twice");
                valid
            }
            (IndirectBr, _, [address]) => address.is_ptr(),
            (Resume | LandingPad, ..) if !has_personality() => {
                return Err(Error::new(format!("'{opcode}' needs a personality")));
            }
            (Resume, _, [_]) | (Unreachable, _, []) => true,
            (LandingPad, Detail::LandingPad { cleanup }, clauses) => {
                require!(cleanup || !clauses.is_empty(), "a landingpad needs a clause or 'cleanup'");
                require!(body.operands(inst).iter().all(|clause| clause.is_const()), "a clause must be a constant");
                let is_clause =
                    |&clause: &Type| module.types.as_array(clause).map_or(clause, |(element, _)| element).is_ptr();
                module.is_sized(ty) && clauses.iter().all(is_clause)
            }
            (Alloca, Detail::Alloca { ty: allocated, .. }, [count]) => {
                count.is_int() && ty.is_ptr() && module.is_sized(allocated)
            }
            (ICmp, Detail::ICmp(_), &[a, b]) => {
                a == b && (a.is_int_or_vector() || a.is_ptr_or_vector()) && ty == a.mask_type()
            }
            (FCmp, Detail::FCmp(_), &[a, b]) => a == b && a.is_float_or_vector() && ty == a.mask_type(),
            (Phi, ..) => {
                module.is_sized(ty) && targets() == operands.len() && operands.iter().all(|&value| value == ty)
            }
            (Freeze, _, &[value]) => value == ty && module.is_sized(ty),
            (VaArg, _, [list]) => list.is_ptr() && module.is_sized(ty),
            (ShuffleVector, _, &[first, second]) => first == second && is_valid_shuffle(first, body.indices(inst), ty),
            (ExtractValue | InsertValue, ..) if body.indices(inst).is_empty() => false,
            (ExtractValue, _, &[whole]) => {
                module.types.member_at(whole, body.indices(inst)) == Some(ty) && module.is_sized(whole)
            }
            (InsertValue, _, &[whole, member]) => {
                whole == ty
                    && module.types.member_at(whole, body.indices(inst)) == Some(member)
                    && module.is_sized(whole)
            }
            _ => is_valid_operation(module, opcode, ty, operands),
        };
        if valid { Ok(()) } else { Err(invalid(module, opcode.name(), ty, &self.operand_types)) }
    }
}

#[cold]
pub(super) fn invalid(module: &Module, what: &str, result: Type, operands: &[Type]) -> Error {
    let operands: Vec<_> = operands.iter().take(12).map(|&ty| module.types.display(ty).to_string()).collect();
    Error::new(format!(
        "invalid '{what}' with operands ({}) and result {}",
        operands.join(", "),
        module.types.display(result)
    ))
}

/// The instructions that have nothing but operands.
#[inline]
pub(super) fn is_valid_operation(module: &Module, opcode: Opcode, ty: Type, operands: &[Type]) -> bool {
    match (opcode, operands) {
        (_, &[a, b]) if opcode.is_int_binary() => a == ty && b == ty && ty.is_int_or_vector(),
        (_, &[a, b]) if opcode.is_float_binary() => a == ty && b == ty && ty.is_float_or_vector(),
        (_, &[from]) if opcode.is_cast() => is_valid_cast(module, opcode, from, ty),
        (Opcode::FNeg, &[a]) => a == ty && ty.is_float_or_vector(),
        (Opcode::Select, &[condition, a, b]) => {
            a == ty && b == ty && module.is_sized(ty) && (condition == Type::I1 || condition == ty.mask_type())
        }
        (Opcode::ExtractElement, &[vector, index]) => vector.is_vector() && index.is_int() && ty == vector.lane_type(),
        (Opcode::InsertElement, &[vector, lane, index]) => {
            vector == ty && ty.is_vector() && lane == ty.lane_type() && index.is_int()
        }
        _ => false,
    }
}

fn is_valid_cast(module: &Module, opcode: Opcode, from: Type, to: Type) -> bool {
    use Opcode::*;
    let (ints, floats) =
        ((from.is_int_or_vector(), to.is_int_or_vector()), (from.is_float_or_vector(), to.is_float_or_vector()));
    let pointers = (from.is_ptr_or_vector(), to.is_ptr_or_vector());
    if opcode == Bitcast {
        let numbers = (ints.0 || floats.0) && (ints.1 || floats.1);
        return if numbers {
            from.bits() == to.bits()
        } else {
            pointers.0 && from.lane_type() == to.lane_type() && from.lane_count() == to.lane_count()
        };
    }
    from.same_shape(to)
        && match opcode {
            Trunc => ints.0 && ints.1 && from.lane_bits() > to.lane_bits(),
            ZExt | SExt => ints.0 && ints.1 && from.lane_bits() < to.lane_bits(),
            FpTrunc => floats.0 && floats.1 && from.lane_bits() > to.lane_bits(),
            FpExt => floats.0 && floats.1 && from.lane_bits() < to.lane_bits(),
            FpToUi | FpToSi => floats.0 && ints.1,
            UiToFp | SiToFp => ints.0 && floats.1,
            PtrToInt => pointers.0 && ints.1,
            PtrToAddr => pointers.0 && ints.1 && to.lane_bits() == module.layout.pointer_bits,
            IntToPtr => ints.0 && pointers.1,
            _ => pointers.0 && pointers.1 && from != to,
        }
}

/// `field` gives an operand's value, if it is a constant.
#[inline]
pub(super) fn is_valid_gep(
    module: &Module,
    source: Type,
    ty: Type,
    operands: &[Type],
    field: impl Fn(usize) -> Option<u64>,
) -> bool {
    let [base, indices @ ..] = operands else { return false };
    let has_lanes = operands.iter().any(|operand| operand.is_vector());
    let shapes_agree =
        has_lanes == ty.is_vector() && operands.iter().all(|operand| !operand.is_vector() || operand.same_shape(ty));
    let indexed = (2..operands.len()).try_fold(source, |outer, index| {
        let is_field = operands[index].lane_type() == Type::I32;
        module.types.member(outer, if outer.is_struct() { field(index).filter(|_| is_field)? } else { 0 })
    });
    base.is_ptr_or_vector()
        && base.lane_type() == ty.lane_type()
        && shapes_agree
        && indices.iter().all(|index| index.is_int_or_vector())
        && module.is_sized(source)
        && indexed.is_some()
}

fn is_valid_shuffle(operand: Type, mask: &[u32], ty: Type) -> bool {
    let lanes_fit = match mask {
        [first @ (0 | POISON_LANE), rest @ ..] if operand.is_scalable() => rest.iter().all(|lane| lane == first),
        _ => operand.is_fixed_vector() && mask.iter().all(|&lane| lane == POISON_LANE || lane < 2 * operand.lanes()),
    };
    lanes_fit && ty.is_vector() && mask.len() == ty.lanes() as usize && ty == operand.with_lanes(ty.lanes())
}

#[inline]
fn check_ordering(opcode: Opcode, access: Access) -> Result<()> {
    use Ordering::*;
    let valid = match opcode {
        Opcode::Load => !matches!(access.ordering, Release | AcqRel),
        Opcode::Store => !matches!(access.ordering, Acquire | AcqRel),
        Opcode::Fence => access.ordering >= Acquire,
        Opcode::CmpXchg => access.ordering >= Monotonic && matches!(access.failure, Monotonic | Acquire | SeqCst),
        _ => access.ordering >= Monotonic,
    };
    require!(valid, "'{opcode}' cannot have this atomic ordering");
    Ok(())
}

#[inline]
fn is_valid_access(module: &Module, opcode: Opcode, access: Access, ty: Type, operands: &[Type]) -> bool {
    let (address, value, result_fits) = match (opcode, operands) {
        (Opcode::Fence, []) => return ty.is_void(),
        (Opcode::Load, &[address]) => (address, ty, true),
        (Opcode::Store, &[value, address]) => (address, value, ty.is_void()),
        (Opcode::CmpXchg, &[address, expected, new]) => (
            address,
            new,
            expected == new && (new.is_int() || new.is_ptr()) && module.types.fields(ty) == [new, Type::I1],
        ),
        (Opcode::AtomicRmw, &[address, value]) => {
            let fits = if access.op.is_float() { value.is_float_or_vector() } else { value.is_int() };
            (address, value, ty == value && (fits || (access.op == AtomicOp::Xchg && value.is_scalar())))
        }
        _ => return false,
    };
    let can_be_atomic = || {
        let bits = || module.layout.lane_bits(value) * value.lanes();
        value.is_scalar_or_vector() && !value.is_scalable() && bits() >= 8 && bits().is_power_of_two()
    };
    result_fits && address.is_ptr() && module.is_sized(value) && (!access.ordering.is_atomic() || can_be_atomic())
}
