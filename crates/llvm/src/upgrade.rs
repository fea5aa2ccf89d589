//! Older spellings of intrinsics and attributes, turned into those of LLVM 22.

use sieve_ir::*;

use crate::assemble::{Parts, alignment};
use crate::bail;

/// The old start of a name, after `llvm.`, and the new one.
const RENAMED: &[(&str, &str)] = &[
    ("experimental.vector.reduce.v2.", "vector.reduce."),
    ("experimental.vector.splice", "vector.splice.left"),
    ("experimental.vector.", "vector."),
    ("experimental.stepvector", "stepvector"),
    ("vector.splice", "vector.splice.left"),
    ("flt.rounds", "get.rounding"),
    ("invariant.group.barrier", "launder.invariant.group"),
    ("aarch64.thread.pointer", "thread.pointer"),
    ("arm.thread.pointer", "thread.pointer"),
    ("aarch64.neon.frintn", "roundeven"),
    ("aarch64.neon.rbit", "bitreverse"),
    ("aarch64.sve.rev", "vector.reverse"),
];

/// The intrinsic that a name, old or new, stands for.
pub fn intrinsic(name: &[u8], names: &Names) -> Intrinsic {
    let name = String::from_utf8_lossy(name);
    let found = Intrinsic::from_name(&name, names);
    let Intrinsic::Target(stem) = found else { return found };
    let stem = names.text(stem);
    let stem = stem.strip_prefix("llvm.").unwrap_or(&stem);
    let renamed = |(old, new): &(&str, &str)| Intrinsic::from_stem(&format!("{new}{}", stem.strip_prefix(old)?));
    RENAMED.iter().find_map(renamed).unwrap_or(found)
}

/// The record that a call to this `llvm.dbg.*` function has become.
pub fn debug_record(name: &[u8]) -> Option<RecordKind> {
    match name.strip_prefix(b"llvm.dbg.")? {
        b"value" => Some(RecordKind::Value),
        b"declare" => Some(RecordKind::Declare),
        b"assign" => Some(RecordKind::Assign),
        b"label" => Some(RecordKind::Label),
        _ => None,
    }
}

/// Gives a call to an intrinsic today's arguments.
pub fn arguments(module: &Module, body: &mut Body, call: &mut Call, parts: &mut Parts) -> Result<()> {
    use Intrinsic::*;
    let Callee::Intrinsic(intrinsic) = call.callee else { return Ok(()) };
    let remove = |parts: &mut Parts, index: usize| {
        parts.arg_attrs.remove(index);
        parts.operands.remove(index)
    };
    // Moves an alignment argument onto the pointers. Zero meant the alignment of the type.
    let move_alignment = |parts: &mut Parts, from: usize, pointers: &[usize], zero: Align| {
        let Some(bytes) = body.as_int(remove(parts, from)).map(ApInt::low_u64) else {
            bail!("the alignment of '{}' must be a constant", intrinsic.name(&module.names));
        };
        let align = if bytes == 0 { zero } else { alignment(bytes)? };
        for &pointer in pointers {
            let attrs = &mut parts.arg_attrs[pointer];
            *attrs = module.intern_attrs(&module[*attrs].clone().with(Attr::Align(align)));
        }
        Ok(())
    };
    let lane_align = |data: Value| body.try_type_of(data).map_or(Align::BYTE, |ty| module.align_of(ty.lane_type()));
    match (intrinsic, parts.arg_attrs.len()) {
        (MaskedLoad | MaskedGather, 4) => move_alignment(parts, 1, &[0], lane_align(parts.operands[3]))?,
        (MaskedStore | MaskedScatter, 4) => move_alignment(parts, 2, &[1], lane_align(parts.operands[0]))?,
        (Memcpy | Memmove, 5) => move_alignment(parts, 3, &[0, 1], Align::BYTE)?,
        (Memset, 5) => move_alignment(parts, 3, &[0], Align::BYTE)?,
        (LifetimeStart | LifetimeEnd, 2) => _ = remove(parts, 0),
        (Ctlz | Cttz, 1) => pad(parts, 2, body.consts.bool(false)),
        (ObjectSize, 2 | 3) => pad(parts, 4, body.consts.bool(false)),
        (PtrAnnotation | VarAnnotation, 4) => pad(parts, 5, body.consts.zero(Type::PTR)),
        // One intrinsic took a signed offset before there was one for each direction.
        (VectorSpliceLeft, 3) => {
            let Some(offset) = body.as_int(parts.operands[2]).filter(|offset| offset.is_negative()) else {
                return Ok(());
            };
            parts.operands[2] = body.consts.apint(&offset.neg()).into();
            call.callee = Callee::Intrinsic(VectorSpliceRight);
        }
        _ => return Ok(()),
    }
    call.declaration = None;
    Ok(())
}

fn pad(parts: &mut Parts, count: usize, filler: Const) {
    for index in parts.arg_attrs.len()..count {
        parts.arg_attrs.push(Attrs::NONE);
        parts.operands.insert(index, filler.into());
    }
}

/// The attributes that limited a function to some kinds of memory before `memory` did.
pub fn restrict_memory(set: &mut AttrSet, kinds: &[MemoryKind]) {
    let allowed = kinds.iter().fold(MemoryEffects::NONE, |effects, &kind| effects.with(kind, ModRef::ReadWrite));
    set.insert(Attr::Memory(set.memory().intersect(allowed)));
}

/// On a function, `readnone`, `readonly` and `writeonly` are now forms of `memory`.
pub fn function_attrs(set: &mut AttrSet) {
    let old = [
        (AttrFlags::READ_NONE, ModRef::None),
        (AttrFlags::READ_ONLY, ModRef::Read),
        (AttrFlags::WRITE_ONLY, ModRef::Write),
    ];
    for (flag, access) in old {
        if set.has(flag) {
            set.flags.remove(flag);
            set.insert(Attr::Memory(set.memory().intersect(MemoryEffects::all(access))));
        }
    }
}
