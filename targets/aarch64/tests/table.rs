//! Every row of the table against llvm-mc. `ROWS=text` checks only the rows whose names contain the text.

use sieve_aarch64::{TABLE, op};
use sieve_isa::{Operand, Traits};
use sieve_isa_check::{Sample, check_table};

#[test]
fn rows_match_llvm_mc() {
    check_table(&TABLE, &["-triple=aarch64", "-mattr=+all"], false, &adjust);
}

/// Keeps to the operands for which the text means this very row.
fn adjust(sample: &mut Sample) -> bool {
    let name = TABLE.name(sample.opcode);
    if TABLE.traits(sample.opcode).contains(Traits::GLUED) {
        // This may follow any `movprfx`.
        sample.after = "brk #0";
    }
    let imm = |from_end: usize| sample.operands[sample.operands.len() - from_end].as_imm().unwrap_or(0);
    if sample.opcode == op::ADRP {
        // The linker fills in the page.
        sample.operands[1] = Operand::Imm(0);
    } else if name.contains("_LOOSE_") {
        return imm(1) < 0;
    } else if ["SBFIZ_", "UBFIZ_", "BFI_"].iter().any(|prefix| name.starts_with(prefix)) {
        return imm(1) + imm(2) <= if name.ends_with('W') { 32 } else { 64 };
    }
    true
}
