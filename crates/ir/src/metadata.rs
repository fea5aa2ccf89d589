//! Metadata: tuples and debug-information nodes, in one generic form.
//!
//! Most of a module with debug information is metadata that compiling never looks at, so a node is parsed when
//! `module[md]` first asks for it. A node that turns out to be malformed reads as an empty tuple and leaves its error
//! in [`Metadata::error`], which whoever writes the output must check last.
//!
//! Nothing checks that a node has the fields that its kind needs, or that references are free of cycles.

use std::ops::Index;
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::keywords::keywords;
use crate::{ApInt, Const, ConstPool, Error, Global, Location, Module, Name, Names};

/// A metadata node: `module[md]`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Md(u32);
cranelift_entity::entity_impl!(Md, "md");

keywords! {
    MdKind {
        Tuple = "",
        /// Not a node in LLVM: holds one string or constant that is an intrinsic's argument.
        Value = "value",
        Location = "DILocation",
        /// Its operands are the `DW_OP_*` numbers and their arguments.
        Expression = "DIExpression",
        GlobalVariableExpression = "DIGlobalVariableExpression",
        Subrange = "DISubrange",
        GenericSubrange = "DIGenericSubrange",
        SubrangeType = "DISubrangeType",
        Enumerator = "DIEnumerator",
        BasicType = "DIBasicType",
        FixedPointType = "DIFixedPointType",
        StringType = "DIStringType",
        DerivedType = "DIDerivedType",
        CompositeType = "DICompositeType",
        SubroutineType = "DISubroutineType",
        File = "DIFile",
        CompileUnit = "DICompileUnit",
        Subprogram = "DISubprogram",
        LexicalBlock = "DILexicalBlock",
        LexicalBlockFile = "DILexicalBlockFile",
        CommonBlock = "DICommonBlock",
        Namespace = "DINamespace",
        Module = "DIModule",
        TemplateTypeParameter = "DITemplateTypeParameter",
        TemplateValueParameter = "DITemplateValueParameter",
        GlobalVariable = "DIGlobalVariable",
        LocalVariable = "DILocalVariable",
        Label = "DILabel",
        ObjCProperty = "DIObjCProperty",
        ImportedEntity = "DIImportedEntity",
        AssignId = "DIAssignID",
        Macro = "DIMacro",
        MacroFile = "DIMacroFile",
    }
}

keywords! {
    /// The name of a field of a debug-information node.
    Field {
        Align = "align", Allocated = "allocated", Annotations = "annotations", ApiNotes = "apinotes", Arg = "arg",
        Associated = "associated", AtomGroup = "atomGroup", AtomRank = "atomRank", Attributes = "attributes",
        BaseType = "baseType", Bias = "bias", BitStride = "bitStride", Cc = "cc", Checksum = "checksum",
        ChecksumKind = "checksumkind", Column = "column", ConfigMacros = "configMacros",
        ContainingType = "containingType", CoroSuspendIdx = "coroSuspendIdx", Count = "count",
        DataLocation = "dataLocation", DataSize = "dataSize", DebugInfoForProfiling = "debugInfoForProfiling",
        Declaration = "declaration", Defaulted = "defaulted", Denominator = "denominator", Directory = "directory",
        Discriminator = "discriminator", DwarfAddressSpace = "dwarfAddressSpace", DwoId = "dwoId",
        Elements = "elements", EmissionKind = "emissionKind", Encoding = "encoding", Entity = "entity",
        EnumKind = "enumKind", Enums = "enums", ExportSymbols = "exportSymbols", Expr = "expr",
        ExtraData = "extraData", Factor = "factor", File = "file", Filename = "filename", Flags = "flags",
        Getter = "getter", Globals = "globals", Identifier = "identifier", Imports = "imports",
        IncludePath = "includePath", InlinedAt = "inlinedAt", IsArtificial = "isArtificial", IsDecl = "isDecl",
        IsDefinition = "isDefinition", IsImplicitCode = "isImplicitCode", IsLocal = "isLocal",
        IsOptimized = "isOptimized", IsUnsigned = "isUnsigned", KeyInstructions = "keyInstructions", Kind = "kind",
        Language = "language", Line = "line", LinkageName = "linkageName", LowerBound = "lowerBound",
        Macros = "macros", Name = "name", NameTableKind = "nameTableKind", Nodes = "nodes",
        NumExtraInhabitants = "num_extra_inhabitants", Numerator = "numerator", Offset = "offset",
        Producer = "producer", PtrAuthAuthenticatesNullValues = "ptrAuthAuthenticatesNullValues",
        PtrAuthExtraDiscriminator = "ptrAuthExtraDiscriminator",
        PtrAuthIsAddressDiscriminated = "ptrAuthIsAddressDiscriminated", PtrAuthIsaPointer = "ptrAuthIsaPointer",
        PtrAuthKey = "ptrAuthKey", RangesBaseAddress = "rangesBaseAddress", Rank = "rank",
        RetainedNodes = "retainedNodes", RetainedTypes = "retainedTypes", RuntimeLang = "runtimeLang",
        RuntimeVersion = "runtimeVersion", Scope = "scope", ScopeLine = "scopeLine", Sdk = "sdk", Setter = "setter",
        Size = "size", Source = "source", SourceLanguageName = "sourceLanguageName",
        SourceLanguageVersion = "sourceLanguageVersion", SpFlags = "spFlags", Specification = "specification",
        SplitDebugFilename = "splitDebugFilename", SplitDebugInlining = "splitDebugInlining", Stride = "stride",
        StringLength = "stringLength", StringLengthExpression = "stringLengthExpression",
        StringLocationExpression = "stringLocationExpression", Sysroot = "sysroot", Tag = "tag",
        TargetFuncName = "targetFuncName", TemplateParams = "templateParams", ThisAdjustment = "thisAdjustment",
        ThrownTypes = "thrownTypes", Type = "type", Types = "types", Unit = "unit", UpperBound = "upperBound",
        Value = "value", Var = "var", VirtualIndex = "virtualIndex", Virtuality = "virtuality",
        VtableHolder = "vtableHolder",
    }
}

/// An operand of a tuple, or the value of a field.
#[derive(Clone, Debug, Default)]
pub enum MdValue {
    #[default]
    Null,
    Node(Md),
    String(Box<[u8]>),
    /// A field's number, with `DW_*` names, `DIFlag*` sets and booleans as their values.
    Unsigned(u64),
    /// A field's negative number.
    Signed(i64),
    /// A typed constant such as `i32 1`, or an enumerator's value beyond 64 bits.
    Int(ApInt),
    Global(Global),
    /// Any other constant, with a pool of its own.
    Const(Box<ConstPool>, Const),
}

impl MdValue {
    pub fn as_node(&self) -> Option<Md> {
        if let Self::Node(node) = self { Some(*node) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        str::from_utf8(self.as_bytes()?).ok()
    }

    pub fn as_int(&self) -> Option<&ApInt> {
        if let Self::Int(value) = self { Some(value) } else { None }
    }

    /// The low 64 bits of any number; a typed constant is zero-extended.
    pub fn as_u64(&self) -> Option<u64> {
        match self {
            Self::Unsigned(value) => Some(*value),
            Self::Signed(value) => Some(*value as u64),
            _ => self.as_int().map(ApInt::low_u64),
        }
    }

    /// The low 64 bits of any number; a typed constant is sign-extended.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_int().map(ApInt::low_i64).or(self.as_u64().map(|value| value as i64))
    }
}

#[derive(Clone, Debug)]
pub struct MdNode {
    pub kind: MdKind,
    pub distinct: bool,
    /// A tuple's or expression's operands, or the value of each of `fields`.
    pub operands: Box<[MdValue]>,
    /// A field may be absent when it is null, empty or zero.
    pub fields: Box<[Field]>,
}

impl MdNode {
    pub fn tuple(operands: impl Into<Box<[MdValue]>>) -> Self {
        Self { kind: MdKind::Tuple, distinct: false, operands: operands.into(), fields: Box::default() }
    }

    /// An operand, or null if there are too few.
    pub fn operand(&self, index: usize) -> &MdValue {
        self.operands.get(index).unwrap_or(&MdValue::Null)
    }

    /// The operands that are nodes.
    pub fn nodes(&self) -> impl Iterator<Item = Md> {
        self.operands.iter().filter_map(MdValue::as_node)
    }

    /// A field, or null if it is absent.
    pub fn get(&self, field: Field) -> &MdValue {
        self.fields.iter().position(|&found| found == field).map_or(&MdValue::Null, |index| self.operand(index))
    }

    pub fn node(&self, field: Field) -> Option<Md> {
        self.get(field).as_node()
    }

    /// A string field; empty if it is absent.
    pub fn string(&self, field: Field) -> &[u8] {
        self.get(field).as_bytes().unwrap_or_default()
    }

    /// A number field; 0 if it is absent.
    pub fn number(&self, field: Field) -> u64 {
        self.get(field).as_u64().unwrap_or(0)
    }

    pub fn flag(&self, field: Field) -> bool {
        self.number(field) != 0
    }

    pub fn as_location(&self) -> Option<Location> {
        Some(Location {
            line: self.number(Field::Line) as u32,
            column: self.number(Field::Column) as u16,
            scope: self.node(Field::Scope).filter(|_| self.kind == MdKind::Location)?,
            inlined_at: self.node(Field::InlinedAt),
            implicit: self.flag(Field::IsImplicitCode),
            atom_group: self.number(Field::AtomGroup) as u32,
            atom_rank: self.number(Field::AtomRank) as u8,
        })
    }
}

macro_rules! attachment_kinds {
    ($($variant:ident = $text:literal,)*) => {
        /// The name under which a node is attached to an instruction or a global.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum AttachmentKind {
            $($variant,)*
            Other(Name),
        }

        impl AttachmentKind {
            #[inline]
            #[allow(non_upper_case_globals)]
            pub fn from_name(name: &[u8], names: &Names) -> Self {
                $(const $variant: &[u8] = $text.as_bytes();)*
                match name {
                    $($variant => Self::$variant,)*
                    _ => Self::Other(names.intern(name)),
                }
            }

            pub fn name(self, names: &Names) -> &[u8] {
                match self {
                    $(Self::$variant => $text.as_bytes(),)*
                    Self::Other(name) => &names[name],
                }
            }
        }
    };
}

attachment_kinds! {
    Dbg = "dbg", Tbaa = "tbaa", Prof = "prof", FpMath = "fpmath", Range = "range", TbaaStruct = "tbaa.struct",
    InvariantLoad = "invariant.load", AliasScope = "alias.scope", NoAlias = "noalias", NonTemporal = "nontemporal",
    NonNull = "nonnull", Dereferenceable = "dereferenceable", DereferenceableOrNull = "dereferenceable_or_null",
    Unpredictable = "unpredictable", InvariantGroup = "invariant.group", Align = "align", Loop = "llvm.loop",
    Type = "type", SectionPrefix = "section_prefix", Associated = "associated", Callees = "callees",
    AccessGroup = "llvm.access.group", NoUndef = "noundef", NoSanitize = "nosanitize", Exclude = "exclude",
    KcfiType = "kcfi_type", AssignId = "DIAssignID", SrcLoc = "srcloc",
}

impl AttachmentKind {
    #[inline]
    pub fn find_in(self, attachments: &[(Self, Md)]) -> Option<Md> {
        attachments.iter().find(|(kind, _)| *kind == self).map(|&(_, node)| node)
    }
}

type Slot = OnceLock<Box<MdNode>>;

/// A module's nodes and named lists.
#[derive(Default)]
pub struct Metadata {
    /// Such as `llvm.dbg.cu` and `llvm.module.flags`, in the order of the input.
    pub named: Vec<(Box<[u8]>, Vec<Md>)>,
    /// The nodes that the reader found when it opened the module, which come first.
    indexed: Vec<Slot>,
    added: boxcar::Vec<Slot>,
    error: Mutex<Option<Error>>,
}

impl Metadata {
    /// Makes the first `count` ids those of nodes that the module's source reads on demand.
    pub fn reserve(&mut self, count: usize) {
        assert!(self.added.is_empty(), "ids are reserved before any node is added");
        self.indexed.resize_with(count, Slot::new);
    }

    pub fn add(&self, node: MdNode) -> Md {
        self.add_slot(Box::new(node).into())
    }

    /// An id for a node that [`Self::define`] gives later, so that nodes can refer to each other.
    pub fn add_forward(&self) -> Md {
        self.add_slot(Slot::new())
    }

    /// Gives a node its contents, unless it has some.
    pub fn define(&self, id: Md, node: MdNode) {
        self.slot(id).get_or_init(|| node.into());
    }

    fn add_slot(&self, slot: Slot) -> Md {
        Md((self.indexed.len() + self.added.push(slot)) as u32)
    }

    #[inline]
    fn slot(&self, id: Md) -> &Slot {
        self.indexed.get(id.0 as usize).unwrap_or_else(|| &self.added[id.0 as usize - self.indexed.len()])
    }

    /// The nodes of a named list; empty if there is none.
    pub fn list(&self, name: &str) -> &[Md] {
        self.named.iter().find(|(found, _)| **found == *name.as_bytes()).map_or(&[], |(_, nodes)| nodes)
    }

    /// The first, in the input, of the faults in the nodes that have been asked for.
    pub fn error(&self) -> Option<Error> {
        self.error.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn report(&self, error: Error) {
        let mut first = self.error.lock().unwrap_or_else(PoisonError::into_inner);
        if first.as_ref().is_none_or(|first| error.offset() < first.offset()) {
            *first = Some(error);
        }
    }
}

impl Index<Md> for Module {
    type Output = MdNode;

    #[inline]
    fn index(&self, id: Md) -> &MdNode {
        self.metadata.slot(id).get_or_init(|| {
            let undefined = || Err(Error::new("use of undefined metadata"));
            let node = self.source.as_ref().map_or_else(undefined, |source| source.read_node(self, id));
            Box::new(node.unwrap_or_else(|error| {
                self.metadata.report(error);
                MdNode::tuple([])
            }))
        })
    }
}

impl Module {
    /// The key and value of each entry of `llvm.module.flags`.
    pub fn flags(&self) -> impl Iterator<Item = (&str, &MdValue)> {
        let entries = self.metadata.list("llvm.module.flags").iter().map(|&entry| &self[entry]);
        entries.filter_map(|entry| Some((entry.operand(1).as_str()?, entry.operand(2))))
    }

    pub fn flag(&self, key: &str) -> Option<&MdValue> {
        self.flags().find(|(found, _)| *found == key).map(|(_, value)| value)
    }

    /// A module flag that is a number, such as `PIC Level`.
    pub fn int_flag(&self, key: &str) -> Option<u64> {
        self.flag(key)?.as_u64()
    }

    /// The string that a metadata argument holds: `!"round.dynamic"`, or the `!{!"sp"}` of `read_register`.
    pub fn metadata_string(&self, node: Md) -> Option<&str> {
        self[node].operand(0).as_str()
    }

    /// The weights of a `!prof` node of kind `branch_weights`, one for each target.
    pub fn branch_weights(&self, prof: Md) -> Option<impl Iterator<Item = u64>> {
        let node = &self[prof];
        (node.operand(0).as_str() == Some("branch_weights")).then(|| node.operands.iter().filter_map(MdValue::as_u64))
    }
}
