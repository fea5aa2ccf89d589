//! The operands of machine instructions.
//!
//! A register operand carries its own constraints, so that the allocator treats table rows, calls and inline assembly
//! alike. It keeps its SSA value after allocation, for the checker and for debug information.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use crate::{PhysReg, RegClass, VReg};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// A basic block of the DAG or of machine code.
    Block "bb";
    /// An object in the stack frame.
    Slot "slot";
    /// An entry of a function's constant pool.
    PoolEntry "pool";
    JumpTable "table";
    /// A place in a function's code.
    Label "label";
    /// A function of the run-time library that the compiler itself calls.
    Runtime "runtime";
    /// A set of registers that a call destroys.
    ClobberSet "clobbers";
    /// An inline assembly statement.
    Asm "asm";
    /// A `blockaddress` constant.
    BlockAddress "blockaddress";
}

impl Block {
    pub const FIRST: Block = Block(0);
}

/// Something whose address only the assembler or the linker knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// The index of one of the module's global values.
    Global(u32),
    Runtime(Runtime),
    Pool(PoolEntry),
    JumpTable(JumpTable),
    Label(Label),
    BlockAddress(BlockAddress),
}

/// Which part of an address an operand wants, such as `:lo12:` or `:got:`. The target gives the numbers their meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifier(pub u8);

impl Modifier {
    pub const NONE: Modifier = Modifier(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Use,
    /// Written after every use is read, so it may share a register with one.
    Def,
    /// Written while uses are still needed, so it shares a register with none, except one that is tied to it.
    EarlyDef,
}

/// How an operand's register relates to another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    None,
    /// A use that must be in the register of the definition at this index.
    Tied(u8),
    /// A use that is best put in the register of the definition at this index. If it is not, the target pays with a
    /// prefix such as `movprfx`, and then no other use may be in that register unless it holds the same value.
    Prefixed(u8),
    /// The register right after that of the operand before: the rest of a register list.
    Follows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegOperand {
    /// None for a register that the allocator does not manage, such as the stack pointer, and in code made after it.
    pub value: PackedOption<VReg>,
    /// Before allocation, the register that the operand is fixed to, if any. Afterwards, its register.
    pub reg: Option<PhysReg>,
    /// The registers that the instruction accepts here.
    pub class: RegClass,
    pub role: Role,
    pub link: Link,
}

impl RegOperand {
    /// The constraints of an operand that has no value or register yet.
    pub fn new(role: Role, class: RegClass) -> Self {
        RegOperand { value: None.into(), reg: None, class, role, link: Link::None }
    }

    pub fn holding(self, value: VReg) -> Self {
        RegOperand { value: value.into(), ..self }
    }

    pub fn at(self, reg: PhysReg) -> Self {
        RegOperand { reg: Some(reg), ..self }
    }

    pub fn linked(self, link: Link) -> Self {
        RegOperand { link, ..self }
    }

    pub fn is_def(&self) -> bool {
        self.role != Role::Use
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(RegOperand),
    Imm(i64),
    Block(Block),
    Symbol {
        symbol: Symbol,
        addend: i32,
        modifier: Modifier,
    },
    /// Stands where a base register will, until the frame is laid out.
    Slot(Slot),
    /// Registers destroyed after the uses are read and before the definitions are written.
    Clobbers(ClobberSet),
    Asm(Asm),
}

impl Operand {
    pub fn symbol(symbol: Symbol) -> Operand {
        Operand::Symbol { symbol, addend: 0, modifier: Modifier::NONE }
    }

    pub fn as_reg(&self) -> Option<&RegOperand> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn as_reg_mut(&mut self) -> Option<&mut RegOperand> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn as_imm(&self) -> Option<i64> {
        if let Operand::Imm(imm) = *self { Some(imm) } else { None }
    }

    pub fn as_block(&self) -> Option<Block> {
        if let Operand::Block(block) = *self { Some(block) } else { None }
    }

    pub fn value(&self) -> Option<VReg> {
        self.as_reg()?.value.expand()
    }

    pub fn phys(&self) -> Option<PhysReg> {
        self.as_reg()?.reg
    }
}

// These conversions leave the constraints blank: building an instruction fills them in from its row.

impl From<VReg> for Operand {
    fn from(value: VReg) -> Operand {
        RegOperand::new(Role::Use, RegClass(0)).holding(value).into()
    }
}

impl From<PhysReg> for Operand {
    fn from(reg: PhysReg) -> Operand {
        RegOperand::new(Role::Use, RegClass(0)).at(reg).into()
    }
}

macro_rules! wraps {
    ($($from:ty => $variant:expr,)*) => {$(
        impl From<$from> for Operand {
            fn from(inner: $from) -> Operand {
                $variant(inner.into())
            }
        }
    )*};
}

wraps! {
    RegOperand => Operand::Reg,
    i64 => Operand::Imm,
    i32 => Operand::Imm,
    u32 => Operand::Imm,
    u8 => Operand::Imm,
    Block => Operand::Block,
    Slot => Operand::Slot,
    Symbol => Operand::symbol,
    ClobberSet => Operand::Clobbers,
}

/// An array of operands from values of any type that converts to one.
#[macro_export]
macro_rules! operands {
    ($($operand:expr),* $(,)?) => { [$($crate::Operand::from($operand)),*] };
}

const _: () = assert!(size_of::<Operand>() == 16);
