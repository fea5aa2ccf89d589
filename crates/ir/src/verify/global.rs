//! Globals and constants.

use super::call::check_attrs;
use super::require;
use super::types::{invalid, is_valid_gep, is_valid_operation};
use crate::*;

/// Checks a module's globals and initialisers, but not its bodies. After this no alias leads back to itself.
pub fn verify_module(module: &Module) -> Result<()> {
    verify_pool(module, &module.consts)?;
    for (_, data) in module.globals() {
        verify_global(module, data).map_err(|error| {
            let error = Error::new(format!("{} (in '@{}')", error.message(), data.display_name()));
            if module.source.is_some() { error.at(data.offset) } else { error }
        })?;
    }
    Ok(())
}

fn verify_global(module: &Module, data: &GlobalData) -> Result<()> {
    let (linkage, pool) = (data.linkage, &module.consts);
    if data.is_declaration() {
        require!(matches!(linkage, Linkage::External | Linkage::ExternWeak), "a declaration cannot be '{linkage}'");
        require!(data.comdat.is_none(), "a declaration cannot be in a comdat");
    } else {
        require!(linkage != Linkage::ExternWeak, "a definition cannot be 'extern_weak'");
    }
    require!(!linkage.is_local() || data.visibility == Visibility::Default, "a local symbol has default visibility");
    let is_variable = data.as_variable().is_some();
    require!(
        is_variable || !matches!(linkage, Linkage::Common | Linkage::Appending),
        "only a variable can be '{linkage}'"
    );
    match &data.kind {
        GlobalKind::Variable(Variable { init: None, .. }) => {}
        &GlobalKind::Variable(Variable { init: Some(init), is_constant, .. }) => {
            let has_size = module.is_sized(data.value_type) && !module.alloc_size(data.value_type).is_scalable();
            require!(has_size, "a variable needs a fixed size of at most 2^60 bytes");
            require!(pool.type_of(init) == data.value_type, "the initialiser has the wrong type");
            require!(
                linkage != Linkage::Appending || data.value_type.is_array(),
                "an 'appending' variable is an array"
            );
            require!(
                linkage != Linkage::Common || (pool.is_zero(init) && !is_constant),
                "a 'common' variable is zero and mutable"
            );
        }
        GlobalKind::Function(function) => {
            let Signature { result, params, .. } = &function.signature;
            require!(function.param_attrs.len() == params.len(), "each parameter needs an attribute set");
            check_attrs(module, function.result_attrs, *result)?;
            function.param_attrs.iter().zip(params).try_for_each(|(&attrs, &ty)| check_attrs(module, attrs, ty))?;
            if !data.is_declaration() {
                require!(function.intrinsic.is_none(), "an intrinsic cannot be defined");
                let has_sizes =
                    params.iter().chain(Some(result).filter(|ty| !ty.is_void())).all(|&ty| module.is_sized(ty));
                require!(has_sizes, "parameters and results need types with a size");
            }
            if let Some((min, max)) = module[data.attrs].vscale_range() {
                require!(
                    min.is_power_of_two() && max.is_none_or(|max| max.is_power_of_two() && min <= max),
                    "invalid 'vscale_range'"
                );
            }
        }
        &GlobalKind::Alias(target) | &GlobalKind::Ifunc(target) => {
            require!(pool.type_of(target).is_ptr(), "an alias or ifunc needs a pointer");
            let is_too_long = std::iter::successors(Some(target), |&target| step(module, target))
                .nth(limits::MAX_NESTING as usize)
                .is_some();
            require!(!is_too_long, "aliases form a cycle, or a chain longer than {}", limits::MAX_NESTING);
        }
    }
    Ok(())
}

/// What an alias or an expression is based on.
fn step(module: &Module, constant: Const) -> Option<Const> {
    match module.consts.get(constant) {
        Constant::Global(global) => {
            if let GlobalKind::Alias(target) = module[global].kind {
                Some(target)
            } else {
                None
            }
        }
        Constant::Expr(expr) => expr.operands.first().copied(),
        _ => None,
    }
}

pub(super) fn verify_pool(module: &Module, pool: &ConstPool) -> Result<()> {
    for constant in pool.iter() {
        let (ty, types) = (pool.type_of(constant), &module.types);
        let valid = match pool.get(constant) {
            Constant::Int(value) => ty.int_bits() == Some(value.bits()),
            Constant::Float(bits) => ty.is_float() && bits.unbounded_shr(ty.lane_bits()) == 0,
            Constant::Zero | Constant::Undef | Constant::Poison => {
                module.is_sized(ty) || ty == Type::TOKEN || ty.is_target()
            }
            Constant::Splat(lane) => ty.is_vector() && pool.type_of(lane) == ty.lane_type(),
            Constant::Aggregate(members) => {
                let fits = |(index, &member)| types.member(ty, index) == Some(pool.type_of(member));
                !ty.is_scalable() && members.len() as u64 == types.member_count(ty) && (0..).zip(members).all(fits)
            }
            Constant::Data(bytes) => {
                let size = |(element, len): (Type, u64)| len.checked_mul(ConstPool::data_width(element)? as u64);
                types.as_array(ty).and_then(size) == Some(bytes.len() as u64)
            }
            Constant::Global(global) | Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global) => {
                let is_intrinsic = module[global].as_function().is_some_and(|function| function.intrinsic.is_some());
                require!(!is_intrinsic, "the intrinsic '@{}' has no address", module[global].display_name());
                ty.is_ptr()
            }
            Constant::BlockAddress(function, _) => {
                ty.is_ptr() && module[function].as_function().is_some() && !module[function].is_declaration()
            }
            Constant::Expr(expr) => verify_expression(module, pool, ty, &expr).map(|()| true)?,
            Constant::Metadata(_) => ty == Type::METADATA,
        };
        require!(valid, "invalid constant of type '{}'", types.display(ty));
    }
    Ok(())
}

/// Checks that an expression over constants of `pool` gives a `ty`.
pub fn verify_expression(module: &Module, pool: &ConstPool, ty: Type, expr: &ConstExpr) -> Result<()> {
    let operands: smallvec::SmallVec<[Type; 6]> = expr.operands.iter().map(|&operand| pool.type_of(operand)).collect();
    let field = |index: usize| pool.as_splat_int(expr.operands[index]).map(|field| field.low_u64());
    let valid = match expr.opcode {
        Opcode::Gep => is_valid_gep(module, expr.source, ty, &operands, field),
        opcode => is_valid_operation(module, opcode, ty, &operands),
    };
    if valid { Ok(()) } else { Err(invalid(module, expr.opcode.name(), ty, &operands)) }
}
