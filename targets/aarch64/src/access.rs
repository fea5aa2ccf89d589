//! The rows for each kind of load and store, by the form of the address.

use sieve_isa::{Family, Opcode};

use crate::{TABLE, op};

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
pub struct OffsetAccess {
    kind: u8,
    bytes_log2: u8,
    pub is_pair: bool,
}

const FIRST: usize = op::STR_UI_B.0 as usize;
const COUNT: usize = op::LDPF_POST_Q.0 as usize + 1 - FIRST;

/// Indexed by opcode, from [`FIRST`] on.
static BY_OPCODE: [Option<OffsetAccess>; COUNT] = {
    let mut table = [None; COUNT];
    let mut index = 0;
    while index < ALL.len() * 5 {
        let (kind, bytes_log2) = (index / 5, index % 5);
        let forms = ALL[kind];
        let pair = if let Some([pair, ..]) = forms.pair { pair } else { Family([0; 8]) };
        let mut form = 0;
        while form < 3 {
            if let Some(opcode) = [forms.scaled, forms.unscaled, pair][form].get(8 << bytes_log2) {
                let access = OffsetAccess { kind: kind as u8, bytes_log2: bytes_log2 as u8, is_pair: form == 2 };
                table[opcode.0 as usize - FIRST] = Some(access);
            }
            form += 1;
        }
        index += 1;
    }
    table
};

impl OffsetAccess {
    #[inline]
    pub fn of(opcode: Opcode) -> Option<OffsetAccess> {
        *BY_OPCODE.get(usize::from(opcode.0).wrapping_sub(FIRST))?
    }

    fn forms(self) -> &'static Forms {
        ALL[usize::from(self.kind)]
    }

    /// The size of one register's part.
    pub fn bytes(self) -> i64 {
        1 << self.bytes_log2
    }

    pub fn total_bytes(self) -> i64 {
        self.bytes() << u8::from(self.is_pair)
    }

    fn bits(self) -> u32 {
        8 << self.bytes_log2
    }

    /// The index of the base. The offset comes next.
    pub fn base_index(self) -> usize {
        1 + usize::from(self.is_pair)
    }

    /// The same access to two registers, if there is one and `other` is the same access.
    pub fn paired_with(self, other: OffsetAccess) -> Option<OffsetAccess> {
        let is_alike = (self.kind, self.bytes_log2) == (other.kind, other.bytes_log2) && !self.is_pair && !other.is_pair;
        (is_alike && self.forms().pair?[0].get(self.bits()).is_some()).then_some(OffsetAccess { is_pair: true, ..self })
    }

    /// The row for this access at another offset.
    pub fn at(self, offset: i64) -> Option<Opcode> {
        match self.forms().pair.filter(|_| self.is_pair) {
            Some([pair, ..]) => Some(pair.of(self.bits())).filter(|&opcode| TABLE.accepts(opcode, 3, offset)),
            None => self.forms().for_offset(self.bits(), offset),
        }
    }

    /// The row that adds `step` to the base, before the access or after it.
    pub fn updating(self, is_before: bool, step: i64) -> Option<Opcode> {
        let forms = self.forms();
        let [_, pre, post] = forms.pair.filter(|_| self.is_pair).unwrap_or([forms.scaled, forms.pre, forms.post]);
        let opcode = if is_before { pre } else { post }.of(self.bits());
        TABLE.accepts(opcode, self.base_index() + 2, step).then_some(opcode)
    }
}
