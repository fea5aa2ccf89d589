//! The layout of each kind of metadata record, and the node that a record makes.
//!
//! A field is left out of the node exactly when text would leave it out, so both formats give the same nodes.

use sieve_ir::{Field, Location, Md, MdKind, MdNode, MdValue, Result};

use super::constants::wide_int;
use super::stream::{Record, malformed};
use crate::assemble::{NodeParts, int_type, unsupported};

pub mod code {
    pub const VALUE: u32 = 2;
    pub const TUPLE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const DISTINCT_TUPLE: u32 = 5;
    pub const LOCATION: u32 = 7;
    pub const NAMED_LIST: u32 = 10;
    pub const ENUMERATOR: u32 = 14;
    pub const EXPRESSION: u32 = 29;
    pub const STRINGS: u32 = 35;
    pub const GLOBAL_ATTACHMENT: u32 = 36;
    pub const INDEX_OFFSET: u32 = 38;
    pub const INDEX: u32 = 39;
    pub const ARG_LIST: u32 = 46;
}

/// How an operand holds a field.
#[derive(Clone, Copy)]
enum Form {
    /// One more than the id of a node, string or value, or 0 for none.
    Ref(Field),
    /// The same, but kept when null.
    RequiredRef(Field),
    /// The same, but null is the empty string.
    RequiredText(Field),
    /// An id that is never null.
    Id(Field),
    /// A reference, or the number if it is to a constant.
    Bound(Field),
    /// A number, or a `Bound` if the first operand has this bit.
    Extent(Field, u64),
    /// Left out when it is 0.
    Number(Field),
    RequiredNumber(Field),
    Signed(Field),
    /// One more than a number, or 0 for none.
    Biased(Field),
    /// A number whose low 32 bits are all ones for none.
    Optional(Field),
    /// This bit of the first operand. It takes no operand of its own.
    Bit(Field, u64),
    Language,
    Unused,
}

/// The operands after the first, which holds flags.
#[rustfmt::skip]
fn layout(code: u32) -> Option<(MdKind, &'static [Form])> {
    use Field::*;
    use Form::{Biased, Bit, Bound, Extent, Id, Number, Optional, Ref, RequiredNumber, RequiredRef, RequiredText, Signed, Unused};
    const BOUNDS: &[Form] = &[Bound(Count), Bound(LowerBound), Bound(UpperBound), Bound(Stride)];
    Some(match code {
        code::LOCATION => (MdKind::Location, &[
            RequiredNumber(Line), Number(Column), Id(Scope), Ref(InlinedAt), Number(IsImplicitCode), Number(AtomGroup),
            Number(AtomRank),
        ]),
        13 => (MdKind::Subrange, BOUNDS),
        15 => (MdKind::BasicType, &[
            Number(Tag), Ref(Name), Extent(Size, 2), Number(Align), Number(Encoding), Number(Flags),
            Number(NumExtraInhabitants), Number(DataSize),
        ]),
        16 => (MdKind::File, &[
            RequiredText(Filename), RequiredText(Directory), Number(ChecksumKind), Ref(Checksum), Ref(Source),
        ]),
        17 => (MdKind::DerivedType, &[
            Number(Tag), Ref(Name), Ref(File), Number(Line), Ref(Scope), RequiredRef(BaseType), Extent(Size, 2),
            Number(Align), Extent(Offset, 2), Number(Flags), Ref(ExtraData), Biased(DwarfAddressSpace), Ref(Annotations),
        ]),
        18 => (MdKind::CompositeType, &[
            Number(Tag), Ref(Name), Ref(File), Number(Line), Ref(Scope), Ref(BaseType), Extent(Size, 4), Number(Align),
            Extent(Offset, 4), Number(Flags), Ref(Elements), Number(RuntimeLang), Ref(VtableHolder), Ref(TemplateParams),
            Ref(Identifier), Ref(Discriminator), Ref(DataLocation), Ref(Associated), Ref(Allocated), Bound(Rank),
            Ref(Annotations), Number(NumExtraInhabitants), Ref(Specification), Optional(EnumKind), Ref(BitStride),
        ]),
        19 => (MdKind::SubroutineType, &[Number(Flags), RequiredRef(Types), Number(Cc)]),
        20 => (MdKind::CompileUnit, &[
            Form::Language, RequiredRef(File), Ref(Producer), RequiredNumber(IsOptimized), Ref(Flags),
            RequiredNumber(RuntimeVersion), Ref(SplitDebugFilename), RequiredNumber(EmissionKind), Ref(Enums),
            Ref(RetainedTypes), Unused, Ref(Globals), Ref(Imports), Number(DwoId), Ref(Macros),
            RequiredNumber(SplitDebugInlining), Number(DebugInfoForProfiling), Number(NameTableKind),
            Number(RangesBaseAddress), Ref(Sysroot), Ref(Sdk), Number(SourceLanguageVersion),
        ]),
        21 => (MdKind::Subprogram, &[
            RequiredRef(Scope), Ref(Name), Ref(LinkageName), Ref(File), Number(Line), Ref(Type), Number(ScopeLine),
            Ref(ContainingType), RequiredNumber(SpFlags), Number(VirtualIndex), Number(Flags), Ref(Unit),
            Ref(TemplateParams), Ref(Declaration), Ref(RetainedNodes), Signed(ThisAdjustment), Ref(ThrownTypes),
            Ref(Annotations), Ref(TargetFuncName), Number(KeyInstructions),
        ]),
        22 => (MdKind::LexicalBlock, &[RequiredRef(Scope), Ref(File), Number(Line), Number(Column)]),
        23 => (MdKind::LexicalBlockFile, &[RequiredRef(Scope), Ref(File), RequiredNumber(Discriminator)]),
        24 => (MdKind::Namespace, &[RequiredRef(Scope), Ref(Name), Bit(ExportSymbols, 2)]),
        25 => (MdKind::TemplateTypeParameter, &[Ref(Name), RequiredRef(Type), Number(Defaulted)]),
        26 => (MdKind::TemplateValueParameter, &[Number(Tag), Ref(Name), Ref(Type), Number(Defaulted), RequiredRef(Value)]),
        27 => (MdKind::GlobalVariable, &[
            RequiredRef(Scope), Ref(Name), Ref(LinkageName), Ref(File), Number(Line), Ref(Type), RequiredNumber(IsLocal),
            RequiredNumber(IsDefinition), Ref(Declaration), Ref(TemplateParams), Number(Align), Ref(Annotations),
        ]),
        28 => (MdKind::LocalVariable, &[
            RequiredRef(Scope), Ref(Name), Ref(File), Number(Line), Ref(Type), Number(Arg), Number(Flags), Number(Align),
            Ref(Annotations),
        ]),
        30 => (MdKind::ObjCProperty, &[
            Ref(Name), Ref(File), Number(Line), Ref(Getter), Ref(Setter), Number(Attributes), Ref(Type),
        ]),
        31 => (MdKind::ImportedEntity, &[
            Number(Tag), RequiredRef(Scope), Ref(Entity), Number(Line), Ref(Name), Ref(File), Ref(Elements),
        ]),
        32 => (MdKind::Module, &[
            Ref(File), RequiredRef(Scope), RequiredText(Name), Ref(ConfigMacros), Ref(IncludePath), Ref(ApiNotes),
            Number(Line), Number(IsDecl),
        ]),
        33 => (MdKind::Macro, &[Number(Type), Number(Line), RequiredText(Name), Ref(Value)]),
        34 => (MdKind::MacroFile, &[Number(Type), Number(Line), RequiredRef(File), Ref(Nodes)]),
        37 => (MdKind::GlobalVariableExpression, &[RequiredRef(Var), RequiredRef(Expr)]),
        40 => (MdKind::Label, &[
            RequiredRef(Scope), RequiredText(Name), RequiredRef(File), RequiredNumber(Line), Number(Column),
            Bit(IsArtificial, 2), Optional(CoroSuspendIdx),
        ]),
        41 => (MdKind::StringType, &[
            Number(Tag), Ref(Name), Ref(StringLength), Ref(StringLengthExpression), Ref(StringLocationExpression),
            Extent(Size, 2), Number(Align), Number(Encoding),
        ]),
        44 => (MdKind::CommonBlock, &[RequiredRef(Scope), Ref(Declaration), Ref(Name), Ref(File), Number(Line)]),
        45 => (MdKind::GenericSubrange, BOUNDS),
        47 => (MdKind::AssignId, &[]),
        48 => (MdKind::SubrangeType, &[
            Ref(Name), Ref(File), Number(Line), Ref(Scope), Extent(Size, 2), Number(Align), Number(Flags), Ref(BaseType),
            Bound(LowerBound), Bound(UpperBound), Bound(Stride), Bound(Bias),
        ]),
        _ => return None,
    })
}

fn number(value: i64) -> MdValue {
    if value < 0 { MdValue::Signed(value) } else { MdValue::Unsigned(value as u64) }
}

/// The node that a record describes. `look_up` gives the meaning of a metadata id.
pub fn build(code: u32, mut record: Record, look_up: &mut dyn FnMut(u64) -> Result<MdValue>) -> Result<MdNode> {
    let mut reference = |operand: u64| operand.checked_sub(1).map_or(Ok(MdValue::Null), &mut *look_up);
    if code == code::TUPLE || code == code::DISTINCT_TUPLE {
        let mut operands = Vec::with_capacity(record.0.len());
        record.0.iter().try_for_each(|&operand| reference(operand).map(|value| operands.push(value)))?;
        return Ok(MdNode { distinct: code == code::DISTINCT_TUPLE, ..MdNode::tuple(operands) });
    }
    let (flags, mut node) = (record.next()?, NodeParts::default());
    let NodeParts { fields, operands } = &mut node;
    let kind = match code {
        code::EXPRESSION => {
            operands.extend(record.0.iter().map(|&operation| MdValue::Unsigned(operation)));
            MdKind::Expression
        }
        code::ENUMERATOR => {
            let (bits, name, is_unsigned) = (int_type(record.next()?)?.lane_bits(), record.next()?, flags & 2 != 0);
            let value = wide_int(bits, record);
            let value = if is_unsigned { value.zext(bits.max(128) + 1) } else { value.sext(bits.max(128) + 1) };
            let value =
                value.to_u64().map(MdValue::Unsigned).or(value.to_i64().map(number)).unwrap_or(MdValue::Int(value));
            operands.extend([text(reference(name)?), value]);
            operands.extend(is_unsigned.then_some(MdValue::Unsigned(1)));
            fields.extend_from_slice(&[Field::Name, Field::Value, Field::IsUnsigned][..operands.len()]);
            MdKind::Enumerator
        }
        _ => {
            let (kind, forms) = layout(code).ok_or_else(|| unsupported(&format!("the kind of metadata {code}")))?;
            for &form in forms {
                if let Some((field, value)) = field(form, flags, &mut record, &mut reference)? {
                    fields.push(field);
                    operands.push(value);
                }
            }
            kind
        }
    };
    Ok(node.finish(kind, flags & 1 != 0))
}

fn text(value: MdValue) -> MdValue {
    if let MdValue::Null = value { MdValue::String(Box::default()) } else { value }
}

#[inline]
fn field(
    form: Form,
    flags: u64,
    record: &mut Record,
    reference: &mut impl FnMut(u64) -> Result<MdValue>,
) -> Result<Option<(Field, MdValue)>> {
    /// In a compile unit's language, it means a `DW_LNAME_*`.
    const VERSIONED: u64 = 1 << 63;
    if let Form::Bit(field, bit) = form {
        return Ok((flags & bit != 0).then_some((field, MdValue::Unsigned(1))));
    }
    // Older writers know fewer fields.
    let Some(&operand) = record.0.split_off_first() else { return Ok(None) };
    let bound = |value: MdValue| value.as_int().map(|constant| number(constant.low_i64())).unwrap_or(value);
    Ok(Some(match form {
        Form::RequiredRef(field) => (field, reference(operand)?),
        Form::RequiredText(field) => (field, text(reference(operand)?)),
        Form::Id(field) => (field, reference(operand.saturating_add(1))?),
        Form::RequiredNumber(field) => (field, MdValue::Unsigned(operand)),
        Form::Optional(field) if operand as u32 != u32::MAX => (field, MdValue::Unsigned(operand)),
        Form::Language if operand & VERSIONED != 0 => {
            (Field::SourceLanguageName, MdValue::Unsigned(operand & !VERSIONED))
        }
        Form::Language => (Field::Language, MdValue::Unsigned(operand)),
        _ if operand == 0 => return Ok(None),
        Form::Ref(field) => (field, reference(operand)?),
        Form::Bound(field) => (field, bound(reference(operand)?)),
        Form::Extent(field, bit) if flags & bit != 0 => match bound(reference(operand)?) {
            MdValue::Unsigned(0) => return Ok(None),
            value => (field, value),
        },
        Form::Number(field) | Form::Extent(field, _) => (field, MdValue::Unsigned(operand)),
        Form::Signed(field) => (field, number(operand as i64)),
        Form::Biased(field) => (field, MdValue::Unsigned(operand - 1)),
        Form::Optional(_) | Form::Bit(..) | Form::Unused => return Ok(None),
    }))
}

/// A location from `[line, column, scope, inlined at, implicit, atom group, atom rank]`. The id of the scope is
/// `scope_bias` less than its operand.
#[inline]
pub fn location(mut record: Record, scope_bias: u64, mut node: impl FnMut(u64) -> Result<Md>) -> Result<Location> {
    let [line, column, scope, inlined_at, implicit, atom_group, atom_rank] = record.padded();
    Ok(Location {
        line: line as u32,
        column: column as u16,
        scope: node(scope.checked_sub(scope_bias).ok_or_else(|| malformed("a location has no scope"))?)?,
        inlined_at: inlined_at.checked_sub(1).map(node).transpose()?,
        implicit: implicit != 0,
        atom_group: atom_group as u32,
        atom_rank: atom_rank as u8,
    })
}
