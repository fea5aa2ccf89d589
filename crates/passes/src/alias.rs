//! What may read or write a place: by objects, offsets, `noalias`, scopes, TBAA and the effects of calls.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use sieve_ir::{AttachmentKind, AttrFlags, Constant, Inst, Intrinsic, Md, MemoryKind, ModRef, Module, Opcode, Value};

use crate::access::{Access, shape};
use crate::editor::Editor;

const TYPE_DEPTH: usize = 32;
const MAX_SCOPES: usize = 32;

pub struct Aliases {
    objects: SecondaryMap<Value, PackedOption<Value>>,
    /// The objects whose address is used for more than reaching their bytes.
    escaped: EntitySet<Value>,
}

/// What an instruction is asked to do to a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// A write in another round of a loop, to which the place's scopes say nothing.
    WriteInOtherRound,
}

impl Aliases {
    pub fn new(editor: &Editor) -> Aliases {
        let mut aliases = Aliases { objects: SecondaryMap::new(), escaped: EntitySet::new() };
        let order = editor.in_order();
        for &inst in order.iter().filter(|&&inst| editor.body[inst].opcode == Opcode::Gep) {
            aliases.objects[inst.into()] = aliases.object(editor, inst.into()).into();
        }
        for inst in order {
            use Intrinsic::*;
            let is_transparent =
                matches!(editor.body.intrinsic(inst), Some(LifetimeStart | LifetimeEnd | Memcpy | Memmove | Memset))
                    || (editor.body[inst].opcode == Opcode::Gep && editor.body[inst].ty.is_ptr());
            let address = shape(editor, inst).map(|(pointer, ..)| pointer);
            for (index, &operand) in editor.body.operands(inst).iter().enumerate() {
                if !is_transparent && Some(index) != address && editor.body.type_of(operand).is_ptr() {
                    aliases.escaped.insert(aliases.object(editor, operand));
                }
            }
        }
        aliases
    }

    /// What is left of a pointer without its `getelementptr`s.
    pub fn object(&self, editor: &Editor, mut pointer: Value) -> Value {
        loop {
            pointer = match (
                self.objects[pointer].expand(),
                editor.as_op(pointer, Opcode::Gep),
                editor.body.constant(pointer),
            ) {
                (Some(object), ..) => return object,
                (_, Some([base]), _) => base,
                (_, _, Some(Constant::Expr(gep))) if gep.opcode == Opcode::Gep => gep.operands[0].into(),
                _ => return pointer,
            };
        }
    }

    pub fn is_local(&self, editor: &Editor, access: &Access) -> bool {
        editor.body.defined_by(self.object(editor, access.pointer), Opcode::Alloca).is_some()
    }

    /// An `alloca` that no pointer reaches but those that are plainly derived from it.
    fn is_private(&self, editor: &Editor, object: Value) -> bool {
        editor.body.defined_by(object, Opcode::Alloca).is_some() && !self.escaped.contains(object)
    }

    fn are_distinct(&self, editor: &Editor, one: Value, other: Value) -> bool {
        let (module, body) = (editor.module, &*editor.body);
        let is_fresh = |object: Value| match (object.as_arg(), object.as_inst()) {
            (Some(index), _) => {
                module[module.function(editor.function).param_attrs[index as usize]].has(AttrFlags::NO_ALIAS)
            }
            (_, Some(inst)) => {
                body[inst].opcode == Opcode::Alloca
                    || body.call(inst).is_some_and(|call| {
                        module.result_attrs(call).iter().any(|attrs| attrs.has(AttrFlags::NO_ALIAS))
                    })
            }
            _ => false,
        };
        let is_named = |object| {
            is_fresh(object) || body.as_global(object).is_some_and(|global| module[global].as_variable().is_some())
        };
        let excludes =
            |one: Value, other: Value| self.is_private(editor, one) || (is_fresh(one) && other.as_arg().is_some());
        one != other && ((is_named(one) && is_named(other)) || excludes(one, other) || excludes(other, one))
    }

    /// Whether `inst` may do this to any byte of `place`. `own` is its access, if it is a simple one.
    pub fn may(&self, editor: &Editor, (inst, own): (Inst, Option<&Access>), how: Use, place: &Access) -> bool {
        let object = self.object(editor, place.pointer);
        let reaches = |pointer| !self.are_distinct(editor, self.object(editor, pointer), object);
        if let Some(own) = own {
            return own.stored.is_some() != (how == Use::Read)
                && match own.address.distance_from(editor, &place.address) {
                    Some(distance) => {
                        !(place.size(editor).always_le(distance) || own.size(editor).always_le(-distance))
                    }
                    None => {
                        reaches(own.pointer)
                            && !are_apart_by_metadata(editor, inst, place.inst, how != Use::WriteInOtherRound)
                    }
                };
        }
        let Some(call) = editor.body.call(inst) else {
            return touches_memory(editor, inst) && !self.is_private(editor, object);
        };
        let effects = editor.module.call_memory(call);
        let does =
            |kind| if how == Use::Read { ModRef::reads(effects.get(kind)) } else { ModRef::writes(effects.get(kind)) };
        let is_passed = |&arg: &Value| match editor.body.type_of(arg) {
            ty if ty.is_ptr() => reaches(editor.current(arg)),
            ty => (ty.is_ptr_or_vector() || ty.is_aggregate()) && !self.is_private(editor, object),
        };
        // Passing an object by value reads it, whatever the callee does.
        let is_copied =
            |index| editor.module.arg_attrs(editor.body, inst, index).iter().any(|attrs| attrs.byval().is_some());
        let uses_arguments = does(MemoryKind::Argument) || (how == Use::Read && (0..call.arg_count()).any(is_copied));
        let uses_others =
            does(MemoryKind::Other) || does(MemoryKind::Errno) || editor.body.bundles(inst).next().is_some();
        (uses_others && !self.is_private(editor, object))
            || (uses_arguments && editor.body.args(inst).iter().any(is_passed))
    }
}

/// Whether `inst` is a call, or reads, writes or orders memory.
pub fn touches_memory(editor: &Editor, inst: Inst) -> bool {
    let data = &editor.body[inst];
    data.opcode.is_call() || data.opcode == Opcode::VaArg || data.access().is_some()
}

fn are_apart_by_metadata(editor: &Editor, one: Inst, other: Inst, trusts_scopes: bool) -> bool {
    let pair = |one, ours, other, theirs| editor.body.attachment(one, ours).zip(editor.body.attachment(other, theirs));
    let is_out_of_scope = |one, other| {
        pair(one, AttachmentKind::AliasScope, other, AttachmentKind::NoAlias)
            .is_some_and(|(scopes, excluded)| excludes_scopes(editor.module, scopes, excluded))
    };
    pair(one, AttachmentKind::Tbaa, other, AttachmentKind::Tbaa)
        .is_some_and(|tags| types_differ(editor.module, tags.into()).unwrap_or(false))
        || (trusts_scopes && (is_out_of_scope(one, other) || is_out_of_scope(other, one)))
}

/// Whether, in some domain, every one of the scopes is excluded.
fn excludes_scopes(module: &Module, scopes: Md, excluded: Md) -> bool {
    let domain = |scope: Md| module[scope].operand(1).as_node();
    let is_excluded = |scope: Md| module[excluded].nodes().take(4 * MAX_SCOPES).any(|other| other == scope);
    let covers = |own: Md| module[scopes].nodes().filter(|&scope| domain(scope) == Some(own)).all(is_excluded);
    module[scopes].operands.len() <= MAX_SCOPES && module[scopes].nodes().filter_map(domain).any(covers)
}

/// Whether two tags name scalar types of one tree, neither of which is an ancestor of the other.
fn types_differ(module: &Module, tags: [Md; 2]) -> Option<bool> {
    let [one, other] = tags.map(|tag| {
        module[tag].operand(0).as_node()?;
        let path: Vec<Md> =
            std::iter::successors(module[tag].operand(1).as_node(), |&ty| module[ty].operand(1).as_node())
                .take(TYPE_DEPTH)
                .collect();
        path.iter()
            .all(|&ty| module[ty].operands.len() <= 3 && module[ty].operand(0).as_bytes().is_some())
            .then_some(path)
    });
    let (one, other) = (one?, other?);
    Some(
        one.last()? == other.last()?
            && one.len().max(other.len()) < TYPE_DEPTH
            && !one.contains(&other[0])
            && !other.contains(&one[0]),
    )
}
