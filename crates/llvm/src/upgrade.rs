//! Older spellings of intrinsics and attributes, turned into those of LLVM 22.

use hashbrown::HashMap;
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

/// The module flags that once asked for branch protection in every function, when they are 1.
const PROTECTION_FLAGS: [&str; 6] = [
    "branch-target-enforcement",
    "branch-protection-pauth-lr",
    "guarded-control-stack",
    "sign-return-address",
    "sign-return-address-all",
    "sign-return-address-with-bkey",
];

/// Branch protection used to be a default in the module's flags, which a function's attribute could turn on or off.
/// Now the attribute's presence alone decides, and a flag of 2 says that the attributes are complete.
pub fn branch_protection(module: &mut Module) {
    let is_old = PROTECTION_FLAGS.map(|key| module.int_flag(key) == Some(1));
    let mut upgraded = HashMap::new();
    for function in module.definitions().collect::<Vec<_>>() {
        let attrs = module[function].attrs;
        module[function].attrs =
            *upgraded.entry(attrs).or_insert_with(|| module.intern_attrs(&protect(&module[attrs], is_old)));
    }
    let mut named = std::mem::take(&mut module.metadata.named);
    for flag in named.iter_mut().filter(|(name, _)| **name == *b"llvm.module.flags").flat_map(|(_, flags)| flags) {
        let node = &module[*flag];
        if node.operand(1).as_str().is_some_and(|key| PROTECTION_FLAGS.contains(&key))
            && node.operand(2).as_u64() == Some(1)
        {
            let operands = [node.operand(0).clone(), node.operand(1).clone(), MdValue::Int(ApInt::from_u64(32, 2))];
            *flag = module.metadata.add(MdNode::tuple(operands));
        }
    }
    module.metadata.named = named;
}

fn protect(old: &AttrSet, defaults: [bool; 6]) -> AttrSet {
    let [switches @ .., signs, signs_all, uses_b_key] = defaults;
    let string = |key: &str, value: &str| Attr::String(key.as_bytes().into(), value.as_bytes().into());
    let mut set = old.clone();
    for (key, default) in PROTECTION_FLAGS.into_iter().zip(switches) {
        if old.string(key) == Some("false") {
            set.retain(|attr| *attr != string(key, "false"));
        }
        if old.string(key).map_or(default, |value| value == "true") {
            set.insert(string(key, ""));
        }
    }
    let signing = [
        ("sign-return-address", if signs_all { "all" } else { "non-leaf" }),
        ("sign-return-address-key", if uses_b_key { "b_key" } else { "a_key" }),
    ];
    for (key, value) in signing.into_iter().filter(|(key, _)| signs && old.string(key).is_none()) {
        set.insert(string(key, value));
    }
    set
}
