//! System registers: `op0:op1:CRn:CRm:op2` in sixteen bits, written by name or as `S3_3_C4_C2_0`.

use std::fmt::Write;

use sieve_isa::{Codec, CodecText};

pub const SYSTEM_REGISTER: Codec = Codec {
    encode: |value| (0x8000..0x1_0000).contains(&value).then_some(value as u32),
    sample: |random| NAMES[random as usize % NAMES.len()].1.into(),
    text: Some(CodecText { print, parse: system_register }),
};

const WIDTHS: [u32; 5] = [2, 3, 4, 4, 3];

const fn code(op0: u16, op1: u16, crn: u16, crm: u16, op2: u16) -> u16 {
    op0 << 14 | op1 << 11 | crn << 7 | crm << 3 | op2
}

/// Reads a name in either case, `s3_3_c4_c2_0`, or `3:3:4:2:0` as the ACLE intrinsics write it.
pub fn system_register(text: &str) -> Option<i64> {
    if let Some(named) = NAMES.iter().find(|named| named.0.eq_ignore_ascii_case(text)) {
        return Some(named.1.into());
    }
    let mut parts = text.split(['_', ':']).map(|part| part.trim_start_matches(['s', 'S', 'c', 'C']).parse::<u16>());
    let value = WIDTHS.iter().try_fold(0, |value, &width| {
        let part = parts.next()?.ok().filter(|part| part >> width == 0)?;
        Some(value << width | i64::from(part))
    });
    value.filter(|&value| parts.next().is_none() && value >= 0x8000)
}

/// Only the registers that every core lets any program both read and write are printed by name, since an assembler
/// refuses the other names without the right feature, or in the wrong direction.
fn print(value: i64, out: &mut String) {
    let [op0, op1, crn, crm, op2] = [value >> 14, value >> 11 & 7, value >> 7 & 15, value >> 3 & 15, value & 7];
    let _ = match NAMES[..4].iter().find(|named| i64::from(named.1) == value) {
        Some(named) => write!(out, "{}", named.0),
        None => write!(out, "S{op0}_{op1}_C{crn}_C{crm}_{op2}"),
    };
}

const NAMES: &[(&str, u16)] = &[
    ("NZCV", code(3, 3, 4, 2, 0)),
    ("FPCR", code(3, 3, 4, 4, 0)),
    ("FPSR", code(3, 3, 4, 4, 1)),
    ("TPIDR_EL0", code(3, 3, 13, 0, 2)),
    ("TPIDRRO_EL0", code(3, 3, 13, 0, 3)),
    ("TPIDR2_EL0", code(3, 3, 13, 0, 5)),
    ("TPIDR_EL1", code(3, 0, 13, 0, 4)),
    ("TPIDR_EL2", code(3, 4, 13, 0, 2)),
    ("TPIDR_EL3", code(3, 6, 13, 0, 2)),
    ("CONTEXTIDR_EL1", code(3, 0, 13, 0, 1)),
    ("DAIF", code(3, 3, 4, 2, 1)),
    ("SVCR", code(3, 3, 4, 2, 2)),
    ("DIT", code(3, 3, 4, 2, 5)),
    ("SSBS", code(3, 3, 4, 2, 6)),
    ("TCO", code(3, 3, 4, 2, 7)),
    ("SPSel", code(3, 0, 4, 2, 0)),
    ("CurrentEL", code(3, 0, 4, 2, 2)),
    ("PAN", code(3, 0, 4, 2, 3)),
    ("CTR_EL0", code(3, 3, 0, 0, 1)),
    ("DCZID_EL0", code(3, 3, 0, 0, 7)),
    ("RNDR", code(3, 3, 2, 4, 0)),
    ("RNDRRS", code(3, 3, 2, 4, 1)),
    ("GCSPR_EL0", code(3, 3, 2, 5, 1)),
    ("CNTFRQ_EL0", code(3, 3, 14, 0, 0)),
    ("CNTPCT_EL0", code(3, 3, 14, 0, 1)),
    ("CNTVCT_EL0", code(3, 3, 14, 0, 2)),
    ("CNTPCTSS_EL0", code(3, 3, 14, 0, 5)),
    ("CNTVCTSS_EL0", code(3, 3, 14, 0, 6)),
    ("CNTP_TVAL_EL0", code(3, 3, 14, 2, 0)),
    ("CNTP_CTL_EL0", code(3, 3, 14, 2, 1)),
    ("CNTP_CVAL_EL0", code(3, 3, 14, 2, 2)),
    ("CNTV_TVAL_EL0", code(3, 3, 14, 3, 0)),
    ("CNTV_CTL_EL0", code(3, 3, 14, 3, 1)),
    ("CNTV_CVAL_EL0", code(3, 3, 14, 3, 2)),
    ("CNTKCTL_EL1", code(3, 0, 14, 1, 0)),
    ("CNTHCTL_EL2", code(3, 4, 14, 1, 0)),
    ("CNTVOFF_EL2", code(3, 4, 14, 0, 3)),
    ("PMCR_EL0", code(3, 3, 9, 12, 0)),
    ("PMCNTENSET_EL0", code(3, 3, 9, 12, 1)),
    ("PMCNTENCLR_EL0", code(3, 3, 9, 12, 2)),
    ("PMSELR_EL0", code(3, 3, 9, 12, 5)),
    ("PMCCNTR_EL0", code(3, 3, 9, 13, 0)),
    ("PMXEVTYPER_EL0", code(3, 3, 9, 13, 1)),
    ("PMXEVCNTR_EL0", code(3, 3, 9, 13, 2)),
    ("PMUSERENR_EL0", code(3, 3, 9, 14, 0)),
    ("MIDR_EL1", code(3, 0, 0, 0, 0)),
    ("MPIDR_EL1", code(3, 0, 0, 0, 5)),
    ("REVIDR_EL1", code(3, 0, 0, 0, 6)),
    ("ID_AA64PFR0_EL1", code(3, 0, 0, 4, 0)),
    ("ID_AA64PFR1_EL1", code(3, 0, 0, 4, 1)),
    ("ID_AA64ZFR0_EL1", code(3, 0, 0, 4, 4)),
    ("ID_AA64SMFR0_EL1", code(3, 0, 0, 4, 5)),
    ("ID_AA64DFR0_EL1", code(3, 0, 0, 5, 0)),
    ("ID_AA64ISAR0_EL1", code(3, 0, 0, 6, 0)),
    ("ID_AA64ISAR1_EL1", code(3, 0, 0, 6, 1)),
    ("ID_AA64ISAR2_EL1", code(3, 0, 0, 6, 2)),
    ("ID_AA64MMFR0_EL1", code(3, 0, 0, 7, 0)),
    ("ID_AA64MMFR1_EL1", code(3, 0, 0, 7, 1)),
    ("ID_AA64MMFR2_EL1", code(3, 0, 0, 7, 2)),
    ("CCSIDR_EL1", code(3, 1, 0, 0, 0)),
    ("CLIDR_EL1", code(3, 1, 0, 0, 1)),
    ("CSSELR_EL1", code(3, 2, 0, 0, 0)),
    ("SCTLR_EL1", code(3, 0, 1, 0, 0)),
    ("SCTLR_EL2", code(3, 4, 1, 0, 0)),
    ("SCTLR_EL3", code(3, 6, 1, 0, 0)),
    ("CPACR_EL1", code(3, 0, 1, 0, 2)),
    ("ZCR_EL1", code(3, 0, 1, 2, 0)),
    ("HCR_EL2", code(3, 4, 1, 1, 0)),
    ("CPTR_EL2", code(3, 4, 1, 1, 2)),
    ("SCR_EL3", code(3, 6, 1, 1, 0)),
    ("TTBR0_EL1", code(3, 0, 2, 0, 0)),
    ("TTBR1_EL1", code(3, 0, 2, 0, 1)),
    ("TCR_EL1", code(3, 0, 2, 0, 2)),
    ("TTBR0_EL2", code(3, 4, 2, 0, 0)),
    ("TCR_EL2", code(3, 4, 2, 0, 2)),
    ("SPSR_EL1", code(3, 0, 4, 0, 0)),
    ("SPSR_EL2", code(3, 4, 4, 0, 0)),
    ("SPSR_EL3", code(3, 6, 4, 0, 0)),
    ("ELR_EL1", code(3, 0, 4, 0, 1)),
    ("ELR_EL2", code(3, 4, 4, 0, 1)),
    ("ELR_EL3", code(3, 6, 4, 0, 1)),
    ("SP_EL0", code(3, 0, 4, 1, 0)),
    ("SP_EL1", code(3, 4, 4, 1, 0)),
    ("ESR_EL1", code(3, 0, 5, 2, 0)),
    ("ESR_EL2", code(3, 4, 5, 2, 0)),
    ("FAR_EL1", code(3, 0, 6, 0, 0)),
    ("FAR_EL2", code(3, 4, 6, 0, 0)),
    ("PAR_EL1", code(3, 0, 7, 4, 0)),
    ("MAIR_EL1", code(3, 0, 10, 2, 0)),
    ("MAIR_EL2", code(3, 4, 10, 2, 0)),
    ("VBAR_EL1", code(3, 0, 12, 0, 0)),
    ("VBAR_EL2", code(3, 4, 12, 0, 0)),
    ("VBAR_EL3", code(3, 6, 12, 0, 0)),
    ("MDSCR_EL1", code(2, 0, 0, 2, 2)),
];
