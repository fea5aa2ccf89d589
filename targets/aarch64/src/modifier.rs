//! The parts of a symbol's address that an instruction can ask for.

use sieve_emit::{ModifierInfo, Reach};
use sieve_isa::{Modifier, Operand, Symbol};

macro_rules! modifiers {
    ($($name:ident $prefix:literal $suffix:literal $reach:ident,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($name),* }

        $(pub const $name: Modifier = Modifier(Index::$name as u8);)*

        pub const ALL: &[ModifierInfo] = &[$(ModifierInfo { prefix: $prefix, suffix: $suffix, reach: Reach::$reach }),*];
    };
}

modifiers! {
    NONE "" "" Address,
    LO12 ":lo12:" "" Address,
    GOT ":got:" "" Entry,
    GOT_LO12 ":got_lo12:" "" Entry,
    TPREL_HI12 ":tprel_hi12:" "" ThreadLocal,
    TPREL_LO12 ":tprel_lo12:" "" ThreadLocal,
    TPREL_LO12_NC ":tprel_lo12_nc:" "" ThreadLocal,
    GOT_TPREL ":gottprel:" "" ThreadLocal,
    GOT_TPREL_LO12 ":gottprel_lo12:" "" ThreadLocal,
    DESCRIPTOR ":tlsdesc:" "" ThreadLocal,
    DESCRIPTOR_LO12 ":tlsdesc_lo12:" "" ThreadLocal,
    DESCRIPTOR_CALL "" "" ThreadLocal,
    ABS_G0 ":abs_g0:" "" Address,
    ABS_G0_NC ":abs_g0_nc:" "" Address,
    PLT "" "@PLT" Entry,
}

pub fn modified(symbol: Symbol, modifier: Modifier) -> Operand {
    Operand::Symbol { symbol, addend: 0, modifier }
}

/// The offset within its page of what `page` names for `adrp`.
pub fn within_page(page: Operand) -> Operand {
    let Operand::Symbol { symbol, addend, modifier } = page else { return page };
    let modifier = match modifier {
        GOT => GOT_LO12,
        GOT_TPREL => GOT_TPREL_LO12,
        DESCRIPTOR => DESCRIPTOR_LO12,
        _ => LO12,
    };
    Operand::Symbol { symbol, addend, modifier }
}
