//! The rows for each kind of load and store, by the form of the address.

use sieve_isa::{Opcode, PhysReg};
use sieve_machine::peephole::OffsetAccess;

use crate::registers::SP;
use crate::{TABLE, op};

pub struct AccessRows {
    pub positive: Opcode,
    pub negative: Opcode,
    pub indexed: Opcode,
    pre: Opcode,
    post: Opcode,
    bytes: u8,
}

/// Stands for a form that an access lacks. It accepts no operand.
const NO_ROW: Opcode = Opcode::UNDEF;

macro_rules! accesses {
    ($($bytes:literal: $positive:ident $([$negative:ident $indexed:ident])? $pre:ident $post:ident;)*) => {
        impl AccessRows {
            #[inline]
            pub fn of(opcode: Opcode) -> Option<&'static AccessRows> {
                use op::*;
                match opcode {
                    $($positive $(| $negative)? => Some(&const { AccessRows {
                        positive: $positive,
                        negative: [$($negative,)? $positive][0],
                        indexed: [$($indexed,)? NO_ROW][0],
                        pre: $pre,
                        post: $post,
                        bytes: $bytes,
                    } }),)*
                    _ => None,
                }
            }
        }
    };
}

accesses! {
    1: LDRB_UI [LDRB_NI LDRB_RO] LDRB_PRE LDRB_POST;
    1: LDRSB_UI [LDRSB_NI LDRSB_RO] LDRSB_PRE LDRSB_POST;
    1: STRB_UI [STRB_NI STRB_RO] STRB_PRE STRB_POST;
    2: LDRH_UI [LDRH_NI LDRH_RO] LDRH_PRE LDRH_POST;
    2: LDRSH_UI [LDRSH_NI LDRSH_RO] LDRSH_PRE LDRSH_POST;
    2: STRH_UI [STRH_NI STRH_RO] STRH_PRE STRH_POST;
    4: LDR_UI [LDR_NI LDR_RO] LDR_PRE LDR_POST;
    4: STR_UI [STR_NI STR_RO] STR_PRE STR_POST;
    4: LDRD LDRD_PRE LDRD_POST;
    4: STRD STRD_PRE STRD_POST;
    2: VLDR_F_16 NO_ROW NO_ROW;
    2: VSTR_F_16 NO_ROW NO_ROW;
    4: VLDR_F_32 NO_ROW VLDR_POST_32;
    4: VSTR_F_32 NO_ROW VSTR_POST_32;
    8: VLDR_F_64 NO_ROW VLDR_POST_64;
    8: VSTR_F_64 NO_ROW VSTR_POST_64;
    16: MVE_VLDR_8 MVE_VLDR_PRE_8 MVE_VLDR_POST_8;
    16: MVE_VLDR_8_P MVE_VLDR_PRE_8_P MVE_VLDR_POST_8_P;
    16: MVE_VLDR_16 MVE_VLDR_PRE_16 MVE_VLDR_POST_16;
    16: MVE_VLDR_16_P MVE_VLDR_PRE_16_P MVE_VLDR_POST_16_P;
    16: MVE_VLDR_32 MVE_VLDR_PRE_32 MVE_VLDR_POST_32;
    16: MVE_VLDR_32_P MVE_VLDR_PRE_32_P MVE_VLDR_POST_32_P;
    16: MVE_VSTR_8 MVE_VSTR_PRE_8 MVE_VSTR_POST_8;
    16: MVE_VSTR_8_P MVE_VSTR_PRE_8_P MVE_VSTR_POST_8_P;
    16: MVE_VSTR_16 MVE_VSTR_PRE_16 MVE_VSTR_POST_16;
    16: MVE_VSTR_16_P MVE_VSTR_PRE_16_P MVE_VSTR_POST_16_P;
    16: MVE_VSTR_32 MVE_VSTR_PRE_32 MVE_VSTR_POST_32;
    16: MVE_VSTR_32_P MVE_VSTR_PRE_32_P MVE_VSTR_POST_32_P;
    8: MVE_VLDRB_S_16 MVE_VLDRB_S_PRE_16 MVE_VLDRB_S_POST_16;
    8: MVE_VLDRB_S_16_P MVE_VLDRB_S_PRE_16_P MVE_VLDRB_S_POST_16_P;
    4: MVE_VLDRB_S_32 MVE_VLDRB_S_PRE_32 MVE_VLDRB_S_POST_32;
    4: MVE_VLDRB_S_32_P MVE_VLDRB_S_PRE_32_P MVE_VLDRB_S_POST_32_P;
    8: MVE_VLDRB_U_16 MVE_VLDRB_U_PRE_16 MVE_VLDRB_U_POST_16;
    8: MVE_VLDRB_U_16_P MVE_VLDRB_U_PRE_16_P MVE_VLDRB_U_POST_16_P;
    4: MVE_VLDRB_U_32 MVE_VLDRB_U_PRE_32 MVE_VLDRB_U_POST_32;
    4: MVE_VLDRB_U_32_P MVE_VLDRB_U_PRE_32_P MVE_VLDRB_U_POST_32_P;
    8: MVE_VLDRH_S_32 MVE_VLDRH_S_PRE_32 MVE_VLDRH_S_POST_32;
    8: MVE_VLDRH_S_32_P MVE_VLDRH_S_PRE_32_P MVE_VLDRH_S_POST_32_P;
    8: MVE_VLDRH_U_32 MVE_VLDRH_U_PRE_32 MVE_VLDRH_U_POST_32;
    8: MVE_VLDRH_U_32_P MVE_VLDRH_U_PRE_32_P MVE_VLDRH_U_POST_32_P;
    8: MVE_VSTRB_16 MVE_VSTRB_PRE_16 MVE_VSTRB_POST_16;
    8: MVE_VSTRB_16_P MVE_VSTRB_PRE_16_P MVE_VSTRB_POST_16_P;
    4: MVE_VSTRB_32 MVE_VSTRB_PRE_32 MVE_VSTRB_POST_32;
    4: MVE_VSTRB_32_P MVE_VSTRB_PRE_32_P MVE_VSTRB_POST_32_P;
    8: MVE_VSTRH_32 MVE_VSTRH_PRE_32 MVE_VSTRH_POST_32;
    8: MVE_VSTRH_32_P MVE_VSTRH_PRE_32_P MVE_VSTRH_POST_32_P;
}

#[derive(Clone, Copy)]
pub struct Transfer(&'static AccessRows);

impl OffsetAccess for Transfer {
    const STACK_POINTER: PhysReg = SP;

    #[inline]
    fn of(opcode: Opcode) -> Option<Transfer> {
        AccessRows::of(opcode).map(Transfer)
    }

    #[inline]
    fn increment(opcode: Opcode) -> Option<(i64, bool)> {
        match opcode {
            op::ADD_RI | op::ADDW => Some((1, true)),
            op::SUB_RI | op::SUBW => Some((-1, true)),
            _ => None,
        }
    }

    fn bytes(self) -> i64 {
        self.0.bytes.into()
    }

    fn is_pair(self) -> bool {
        matches!(self.0.positive, op::LDRD | op::STRD)
    }

    fn paired_with(self, other: Transfer) -> Option<Transfer> {
        match (self.0.positive, other.0.positive) {
            (op::LDR_UI, op::LDR_UI) => Transfer::of(op::LDRD),
            (op::STR_UI, op::STR_UI) => Transfer::of(op::STRD),
            _ => None,
        }
    }

    fn pair_align_log2(self) -> u8 {
        2
    }

    fn at(self, offset: i64) -> Option<Opcode> {
        Some(if offset < 0 { self.0.negative } else { self.0.positive })
            .filter(|&row| TABLE.accepts(row, self.base_index() + 1, offset))
    }

    fn updating(self, is_before: bool, step: i64) -> Option<Opcode> {
        Some(if is_before { self.0.pre } else { self.0.post })
            .filter(|&row| TABLE.accepts(row, self.base_index() + 2, step))
    }
}
