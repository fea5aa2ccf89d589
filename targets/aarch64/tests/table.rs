//! Every row of the table against llvm-mc. `ROWS=text` checks only the rows whose names contain the text.

use sieve_aarch64::{TABLE, op};
use sieve_isa::{Features, Operand, ParseError, Traits};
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
    } else if sample.opcode == op::TLS_BLR {
        // Its directive needs a symbol.
        return false;
    } else if name.contains("_LOOSE_") {
        return imm(1) < 0;
    } else if ["SBFIZ_", "UBFIZ_", "BFI_"].iter().any(|prefix| name.starts_with(prefix)) {
        return imm(1) + imm(2) <= if name.ends_with('W') { 32 } else { 64 };
    }
    true
}

fn parse(text: &str, features: Features) -> Result<u32, ParseError> {
    let parsed = TABLE.parse(text, features, &mut |text| text.parse().ok().map(Operand::Imm), &mut |_| true)?;
    Ok(TABLE.encode(parsed.opcode, &parsed.operands).expect("what parses encodes").bits)
}

#[test]
fn the_parser_takes_other_spellings() {
    let cases = [
        ("ADD  X0,X1 , 4", "add x0, x1, #4"),
        ("add x0, x1, #-4", "sub x0, x1, #4"),
        ("add x0, x1, #4096", "add x0, x1, #1, lsl #12"),
        ("ldr x0, [ fp, #0 ]", "ldr x0, [x29]"),
        ("ldr x0, [x1, #-8]", "ldur x0, [x1, #-8]"),
        ("csel w0, w1, w2, cs", "csel w0, w1, w2, hs"),
        ("mrs x0, s3_3_c13_c0_2", "mrs x0, TPIDR_EL0"),
    ];
    for (text, usual) in cases {
        assert_eq!(parse(text, Features::NONE), Ok(parse(usual, Features::NONE).unwrap()), "{text}");
    }
}

#[test]
fn the_parser_says_what_is_wrong() {
    let cases = [
        ("frobnicate x0", ParseError::Mnemonic),
        ("add x0, w1, x2", ParseError::Operands),
        ("casp x1, x2, x4, x5, [x0]", ParseError::Operands),
        ("lsl w0, w1, #32", ParseError::Range(32)),
        ("crc32b w0, w1, w2", ParseError::Feature("crc")),
    ];
    for (text, error) in cases {
        assert_eq!(parse(text, Features::NONE), Err(error), "{text}");
    }
}
