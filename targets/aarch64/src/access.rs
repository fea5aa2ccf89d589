//! The rows for each kind of load and store, by the form of the address.

use sieve_isa::{Family, Opcode, PhysReg, Traits};
use sieve_machine::peephole::OffsetAccess;

use crate::registers::SP;
use crate::{TABLE, neon, op};

pub struct Forms {
    pub scaled: Family,
    pub unscaled: Family,
    pub indexed: Family,
    pub extended: Family,
    pub pre: Family,
    pub post: Family,
    /// For two registers: with an offset, and with the base updated before and after.
    pub pair: Option<[Family; 3]>,
}

macro_rules! forms {
    ($($name:ident = $ui:ident $ur:ident $ro:ident $rw:ident $pre:ident $post:ident $([$($pair:ident)*])?;)*) => {
        $(pub static $name: Forms = Forms {
            scaled: op::$ui,
            unscaled: op::$ur,
            indexed: op::$ro,
            extended: op::$rw,
            pre: op::$pre,
            post: op::$post,
            pair: [$(Some([$(op::$pair),*]),)? None][0],
        };)*

        static ALL: [&Forms; 6] = [$(&$name),*];
    };
}

forms! {
    LOAD = LDR_UI LDR_UR LDR_RO LDR_RW LDR_PRE LDR_POST [LDP LDP_PRE LDP_POST];
    STORE = STR_UI STR_UR STR_RO STR_RW STR_PRE STR_POST [STP STP_PRE STP_POST];
    LOAD_VECTOR = LDRF_UI LDRF_UR LDRF_RO LDRF_RW LDRF_PRE LDRF_POST [LDPF LDPF_PRE LDPF_POST];
    STORE_VECTOR = STRF_UI STRF_UR STRF_RO STRF_RW STRF_PRE STRF_POST [STPF STPF_PRE STPF_POST];
    LOAD_SIGNED = LDRSX_UI LDRSX_UR LDRSX_RO LDRSX_RW LDRSX_PRE LDRSX_POST [LDPSX LDPSX_PRE LDPSX_POST];
    LOAD_SIGNED_WORD = LDRSW_UI LDRSW_UR LDRSW_RO LDRSW_RW LDRSW_PRE LDRSW_POST;
}

impl Forms {
    pub fn for_offset(&self, bits: u32, offset: i64) -> Option<Opcode> {
        [self.scaled.of(bits), self.unscaled.of(bits)].into_iter().find(|&opcode| TABLE.accepts(opcode, 2, offset))
    }
}

/// A load or store whose operands are one or two registers, a base and an offset.
#[derive(Clone, Copy)]
pub struct Transfer {
    kind: u8,
    bytes_log2: u8,
    pub is_pair: bool,
}

const FIRST: usize = op::STR_UI_B.0 as usize;
const COUNT: usize = op::LDPF_POST_Q.0 as usize + 1 - FIRST;

/// Indexed by opcode, from [`FIRST`] on.
static BY_OPCODE: [Option<Transfer>; COUNT] = {
    let mut table = [None; COUNT];
    let mut index = 0;
    while index < ALL.len() * 5 {
        let (kind, bytes_log2) = (index / 5, index % 5);
        let forms = ALL[kind];
        let pair = if let Some([pair, ..]) = forms.pair { pair } else { Family([0; 8]) };
        let mut form = 0;
        while form < 3 {
            if let Some(opcode) = [forms.scaled, forms.unscaled, pair][form].get(8 << bytes_log2) {
                let access = Transfer { kind: kind as u8, bytes_log2: bytes_log2 as u8, is_pair: form == 2 };
                table[opcode.0 as usize - FIRST] = Some(access);
            }
            form += 1;
        }
        index += 1;
    }
    table
};

impl Transfer {
    fn forms(self) -> &'static Forms {
        ALL[usize::from(self.kind)]
    }

    fn bits(self) -> u32 {
        8 << self.bytes_log2
    }
}

impl OffsetAccess for Transfer {
    const STACK_POINTER: PhysReg = SP;

    #[inline]
    fn of(opcode: Opcode) -> Option<Transfer> {
        *BY_OPCODE.get(usize::from(opcode.0).wrapping_sub(FIRST))?
    }

    #[inline]
    fn increment(opcode: Opcode) -> Option<(i64, bool)> {
        match opcode {
            op::ADD_RI_X | op::ADD_RI_W => Some((1, opcode == op::ADD_RI_X)),
            op::SUB_RI_X | op::SUB_RI_W => Some((-1, opcode == op::SUB_RI_X)),
            _ => None,
        }
    }

    fn bytes(self) -> i64 {
        1 << self.bytes_log2
    }

    fn is_pair(self) -> bool {
        self.is_pair
    }

    /// On Neoverse V2 the new base of a store waits for the data, and a pair of quadwords takes longer.
    fn is_slow_to_update(self, is_base_loaded_from: bool) -> bool {
        self.is_pair && self.bytes() == 16
            || is_base_loaded_from && TABLE.traits(self.forms().scaled.of(8)).contains(Traits::STORES)
    }

    fn stepping(opcode: Opcode, step: i64) -> Option<Opcode> {
        neon::with_increment(opcode, step)
    }

    fn paired_with(self, other: Transfer) -> Option<Transfer> {
        let is_alike =
            (self.kind, self.bytes_log2) == (other.kind, other.bytes_log2) && !self.is_pair && !other.is_pair;
        (is_alike && self.forms().pair?[0].get(self.bits()).is_some()).then_some(Transfer { is_pair: true, ..self })
    }

    fn at(self, offset: i64) -> Option<Opcode> {
        match self.forms().pair.filter(|_| self.is_pair) {
            Some([pair, ..]) => Some(pair.of(self.bits())).filter(|&opcode| TABLE.accepts(opcode, 3, offset)),
            None => self.forms().for_offset(self.bits(), offset),
        }
    }

    fn updating(self, is_before: bool, step: i64) -> Option<Opcode> {
        let forms = self.forms();
        let [_, pre, post] = forms.pair.filter(|_| self.is_pair).unwrap_or([forms.scaled, forms.pre, forms.post]);
        let opcode = if is_before { pre } else { post }.of(self.bits());
        TABLE.accepts(opcode, self.base_index() + 2, step).then_some(opcode)
    }
}
