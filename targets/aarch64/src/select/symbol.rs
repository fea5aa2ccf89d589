//! The addresses of symbols and of thread-local variables, in the small code model.

use sieve_ir::{AttrFlags, Global, GlobalData, Linkage, TlsModel};
use sieve_isa::{Operand, Symbol, VReg, operands};
use sieve_machine::{Context, PoolData, RelocationModel};
use sieve_select::Selector;

use super::operand::add_constant;
use crate::modifier::{self, modified};
use crate::op;

/// A larger addend could take the address out of the reach of `adrp`.
const ADDEND_LIMIT: i32 = 1 << 20;

fn global<'a>(context: &Context<'a>, index: u32) -> &'a GlobalData {
    &context.module[Global::from_u32(index)]
}

/// Whether the address is within reach of the code, and not to be looked up in the global offset table.
fn is_direct(context: &Context, symbol: Symbol) -> bool {
    match symbol {
        Symbol::Global(index) => {
            global(context, index).dso_local && global(context, index).linkage != Linkage::ExternWeak
        }
        Symbol::Runtime(_) => false,
        _ => true,
    }
}

/// Whether calls must not go through the procedure linkage table.
pub fn is_bound_eagerly(context: &Context, symbol: Symbol) -> bool {
    let Symbol::Global(index) = symbol else { return false };
    !global(context, index).dso_local && context.module[global(context, index).attrs].has(AttrFlags::NON_LAZY_BIND)
}

pub fn address(s: &mut Selector, symbol: Symbol, addend: i32) -> VReg {
    let is_direct = is_direct(&s.dag.context, symbol);
    let folded = if is_direct && (0..ADDEND_LIMIT).contains(&addend) { addend } else { 0 };
    let base = match is_direct {
        true => s.value(op::MOV_ADDRESS, &[Operand::Symbol { symbol, addend: folded, modifier: modifier::NONE }]),
        false => s.value(op::LOAD_ENTRY, &[modified(symbol, modifier::GOT)]),
    };
    add_constant(s, 64, base, (addend - folded).into())
}

/// The page of an access to `bytes` at a symbol, and its offset there, if the linker can be sure to encode that.
pub fn page_and_offset(s: &mut Selector, symbol: Symbol, addend: i64, bytes: u32) -> Option<(VReg, Operand)> {
    let align = match symbol {
        Symbol::Global(index) => global(&s.dag.context, index).align.map_or(1, |align| align.bytes()),
        Symbol::Pool(entry) => match s.function().pool[entry] {
            PoolData::Bytes { align_log2, .. } => 1 << align_log2,
            PoolData::Address { .. } => 8,
        },
        _ => 1,
    };
    let addend = i32::try_from(addend).ok().filter(|addend| (0..ADDEND_LIMIT).contains(addend))?;
    if !is_direct(&s.dag.context, symbol) || align < bytes.into() || !(addend as u32).is_multiple_of(bytes) {
        return None;
    }
    // Addresses within one aligned unit lie in one page, so their accesses can share it.
    let page_addend = addend & !(align.min(4096) as i32 - 1);
    let page = s.value(op::ADRP, &[Operand::Symbol { symbol, addend: page_addend, modifier: modifier::NONE }]);
    Some((page, Operand::Symbol { symbol, addend, modifier: modifier::LO12 }))
}

/// The cheapest of the model that the variable asks for and the one that the relocation model allows.
fn tls_model(context: &Context, index: u32) -> TlsModel {
    let (data, options) = (global(context, index), context.options);
    let allowed = match () {
        () if options.relocation_model == RelocationModel::Pic && !options.is_executable => TlsModel::GeneralDynamic,
        () if data.dso_local => TlsModel::LocalExec,
        () => TlsModel::InitialExec,
    };
    data.tls.filter(|&asked| asked as u8 > allowed as u8).unwrap_or(allowed)
}

pub fn needs_descriptor(context: &Context, index: u32) -> bool {
    matches!(tls_model(context, index), TlsModel::GeneralDynamic | TlsModel::LocalDynamic)
}

pub fn thread_local(s: &mut Selector, index: u32) -> VReg {
    let (symbol, thread) = (Symbol::Global(index), s.value(op::THREAD_POINTER, &[]));
    let offset = match tls_model(&s.dag.context, index) {
        TlsModel::LocalExec => {
            let high = s.value(op::ADD_RI_HIGH_X, &operands![thread, modified(symbol, modifier::TPREL_HI12), 12]);
            return s.value(op::ADD_RI_X, &operands![high, modified(symbol, modifier::TPREL_LO12_NC)]);
        }
        TlsModel::InitialExec => s.value(op::LOAD_ENTRY, &[modified(symbol, modifier::GOT_TPREL)]),
        TlsModel::GeneralDynamic | TlsModel::LocalDynamic => {
            s.function().frame.has_calls = true;
            // The resolver preserves only the low 128 bits of each vector register, and no predicate.
            let scalable = crate::registers::VECTORS | crate::registers::PREDICATES;
            let clobbers = sieve_machine::Clobbers([Default::default(), Default::default(), scalable]);
            let clobbers = s.function().clobber_set(clobbers);
            s.value(op::TLS_CALL, &operands![modified(symbol, modifier::DESCRIPTOR), clobbers])
        }
    };
    s.value(op::ADD_RR_X, &operands![thread, offset])
}
