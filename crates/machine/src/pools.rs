//! What instructions refer to by id: constants, jump tables, library names, inline assembly and exception handlers.

use std::borrow::Cow;

use sieve_isa::{Block, ClobberSet, PoolEntry, Runtime, Symbol};
use smallvec::SmallVec;

use crate::{Clobbers, Function};

/// A function has few entries of each kind. Looking no further back than this keeps a huge one linear.
const SHARING_WINDOW: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PoolData {
    /// Bytes in memory order.
    Bytes { bytes: SmallVec<[u8; 16]>, align_log2: u8 },
    /// A pointer-sized word that the linker fills in.
    Address { symbol: Symbol, addend: i32, modifier: sieve_isa::Modifier },
}

#[derive(Clone, Debug)]
pub struct JumpTableData {
    pub targets: Vec<Block>,
    /// An entry holds `(target - base) >> shift` in this many bytes.
    pub entry_bytes: u8,
    pub shift: u8,
    /// None: the table's own address.
    pub base: Option<sieve_isa::Label>,
}

/// What `$n` stands for in an assembly statement.
#[derive(Clone, Copy, Debug)]
pub struct AsmOperand {
    /// The index of the instruction's operand.
    pub index: u32,
    /// The register there holds the address of a memory operand.
    pub is_memory: bool,
    /// The width of the value, which decides how a register is spelled when the template does not say.
    pub bits: u32,
}

#[derive(Clone, Debug)]
pub struct AsmStatement {
    pub template: Box<[u8]>,
    pub operands: Vec<AsmOperand>,
    /// Its size in bytes, once it has been assembled.
    pub size: Option<u32>,
}

/// What happens when an invoke unwinds.
#[derive(Clone, Debug)]
pub struct CallSite {
    /// The block that ends in the call. Its second successor is the landing pad.
    pub block: Block,
    /// The selector values of the clauses, in order: a catch is positive, a filter negative and a clean-up zero.
    pub actions: SmallVec<[i32; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct ExceptionTypes {
    /// Selector `n` catches the type info at index `n - 1`. None catches everything.
    pub infos: Vec<Option<sieve_ir::Global>>,
    /// Selector `-n` is the filter that starts at index `n - 1`: catch selectors, ended by a zero.
    pub filters: Vec<u32>,
}

impl Function {
    pub fn pool_entry(&mut self, data: PoolData) -> PoolEntry {
        let known = self.pool.iter().rev().take(SHARING_WINDOW).find(|(_, old)| **old == data);
        known.map(|(entry, _)| entry).unwrap_or_else(|| self.pool.push(data))
    }

    /// The symbol of a library function. The module may declare or define the same name.
    pub fn runtime_symbol(&mut self, name: impl Into<Cow<'static, str>>) -> Symbol {
        let name = name.into();
        let known: Option<Runtime> = self.runtime.iter().find(|(_, old)| **old == name).map(|(id, _)| id);
        Symbol::Runtime(known.unwrap_or_else(|| self.runtime.push(name)))
    }

    pub fn clobber_set(&mut self, clobbers: Clobbers) -> ClobberSet {
        let known = self.clobbers.iter().rev().take(SHARING_WINDOW).find(|(_, old)| **old == clobbers);
        known.map(|(set, _)| set).unwrap_or_else(|| self.clobbers.push(clobbers))
    }
}
