//! Opcodes, and what the shared passes may assume about an instruction.

/// A row of a target's table, or one of the pseudo-instructions that every target shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(pub u16);

impl Opcode {
    /// `def, use...`: one use for each predecessor, in the order of the block's predecessors.
    pub const PHI: Opcode = Opcode(0);
    /// `def, use`, in one bank. The classes may differ: the low bits are copied. The target expands it after allocation.
    pub const COPY: Opcode = Opcode(1);
    /// `def`: any bits will do.
    pub const UNDEF: Opcode = Opcode(2);
    /// `def...`: first in the entry block, defining the arguments in their fixed registers.
    pub const ENTRY: Opcode = Opcode(3);
    /// `def...`: first in a block that the unwinder enters, defining the exception's registers.
    pub const LANDING_PAD: Opcode = Opcode(4);
    /// `use, slot`: made by the allocator, expanded by the target. The operand's class gives the size.
    pub const SPILL: Opcode = Opcode(5);
    /// `def, slot`: the reverse of [`Opcode::SPILL`].
    pub const RELOAD: Opcode = Opcode(6);
    /// `block`: an unconditional branch, until block layout drops it or turns it into the target's own.
    pub const JUMP: Opcode = Opcode(7);
    /// `asm, operand...`: inline assembly.
    pub const INLINE_ASM: Opcode = Opcode(8);
    /// `imm`: the index of a change to the unwind rules. It has no size.
    pub const UNWIND: Opcode = Opcode(9);
    /// `symbol`: defines a local label here. It has no size.
    pub const LABEL: Opcode = Opcode(10);
    /// `symbol`: a constant or a jump table, placed among the instructions.
    pub const DATA: Opcode = Opcode(11);
    /// Ends a block that control never leaves. It has no size.
    pub const UNREACHABLE: Opcode = Opcode(12);

    /// The opcode of a table's first row.
    pub const FIRST_ROW: u16 = 16;

    const SHARED_NAMES: [&str; 13] = [
        "PHI",
        "COPY",
        "UNDEF",
        "ENTRY",
        "LANDING_PAD",
        "SPILL",
        "RELOAD",
        "JUMP",
        "INLINE_ASM",
        "UNWIND",
        "LABEL",
        "DATA",
        "UNREACHABLE",
    ];

    pub const fn is_shared(self) -> bool {
        self.0 < Self::FIRST_ROW
    }

    pub fn shared_name(self) -> Option<&'static str> {
        Self::SHARED_NAMES.get(usize::from(self.0)).copied()
    }

    pub const fn shared_traits(self) -> Traits {
        match self {
            Self::PHI | Self::COPY => Traits::empty(),
            Self::UNDEF => Traits::CHEAP,
            Self::SPILL => Traits::STORES,
            Self::RELOAD => Traits::LOADS,
            Self::JUMP | Self::UNREACHABLE => Traits::TERMINATOR.union(Traits::BARRIER),
            _ => Traits::SIDE_EFFECTS,
        }
    }
}

bitflags::bitflags! {
    /// A row gives the defaults, and each instruction has its own copy: a volatile load gains `SIDE_EFFECTS`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Traits: u16 {
        const LOADS = 1 << 0;
        const STORES = 1 << 1;
        /// Never removed, and never moved past memory accesses or other side effects.
        const SIDE_EFFECTS = 1 << 2;
        const READS_FLAGS = 1 << 3;
        const WRITES_FLAGS = 1 << 4;
        /// Belongs to the run of instructions that ends a block.
        const TERMINATOR = 1 << 5;
        /// Control never reaches the next instruction.
        const BARRIER = 1 << 6;
        const CALL = 1 << 7;
        /// A return, or with `CALL` a tail call: the epilogue goes before it.
        const RETURN = 1 << 8;
        /// When it reads no value, making it again is cheaper than keeping or reloading its result.
        const CHEAP = 1 << 9;
        /// Has no encoding: the target replaces it before emission.
        const PSEUDO = 1 << 10;
        /// Pure, but it stays in its block and is not merged: it may trap, or is too slow to run on speculation.
        const ANCHORED = 1 << 11;
        /// Part of the prologue or an epilogue.
        const FRAME = 1 << 12;
        /// A call that may unwind.
        const MAY_UNWIND = 1 << 13;
        /// Nothing may come between this instruction and the next, as after `movprfx` or inside an IT block.
        const GLUED = 1 << 14;
        /// Its first two register uses may be swapped.
        const COMMUTES = 1 << 15;
    }
}

impl Traits {
    /// What keeps an instruction alive although nothing reads its results.
    pub const EFFECTS: Traits = Self::STORES.union(Self::SIDE_EFFECTS).union(Self::TERMINATOR).union(Self::CALL);

    /// Whether the results depend on the operands alone, and nothing else happens.
    pub const fn is_pure(self) -> bool {
        !self.intersects(Self::EFFECTS.union(Self::LOADS).union(Self::READS_FLAGS).union(Self::WRITES_FLAGS))
    }
}
