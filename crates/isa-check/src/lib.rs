//! Tests an instruction table against llvm-mc.
//!
//! Every row is printed with several sets of operands. The bytes that llvm-mc makes of the text must be those that the
//! table encodes, both from the operands and from its own parse of the text.

use std::cell::Cell;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use sieve_isa::{Features, Kind, Link, Opcode, Operand, PhysReg, Table, Traits};

const SAMPLES: usize = 4;
const DRAWS: usize = 200;
/// Each sample starts at a multiple of this.
const STRIDE: usize = 32;

pub struct Sample {
    pub opcode: Opcode,
    pub predicate: u8,
    pub operands: Vec<Operand>,
    /// Assembly to put before the instruction, such as an `it`, and its size.
    pub before: (String, usize),
    /// Assembly to put after it.
    pub after: &'static str,
}

struct Case {
    sample: Sample,
    text: String,
    bytes: Vec<u8>,
}

/// Panics with a list of the rows that disagree. `adjust` may change a sample, or refuse it so that another is drawn.
/// The environment variable `ROWS` limits the check to the rows whose names contain one of its comma-separated words.
pub fn check_table(table: &Table, llvm_mc_options: &[&str], big_endian: bool, adjust: &dyn Fn(&mut Sample) -> bool) {
    let wanted = env::var("ROWS").unwrap_or_default();
    let (mut cases, mut faults) = (Vec::new(), Vec::new());
    for opcode in table.opcodes().filter(|&opcode| !table.traits(opcode).contains(Traits::PSEUDO)) {
        if wanted.split(',').any(|word| table.name(opcode).contains(word)) {
            let (before, is_wanted) = (cases.len(), Cell::new(false));
            let adjust = |sample: &mut Sample| adjust(sample).then(|| is_wanted.set(true)).is_some();
            cases.extend(draw_cases(table, opcode, big_endian, &adjust));
            if cases.len() == before && is_wanted.get() {
                faults.push((opcode, "no sample could be encoded".into()));
            }
        }
    }
    assert!(!cases.is_empty(), "no row was checked");
    let theirs = assemble(&mut cases, llvm_mc_options, &mut faults);
    for (case, theirs) in cases.iter().zip(theirs.chunks(STRIDE)) {
        let theirs = &theirs[case.sample.before.1..][..case.bytes.len()];
        let fault = if theirs != case.bytes {
            format!("we encode {:02x?}, llvm-mc {theirs:02x?}", case.bytes)
        } else if let Err(fault) = parse_back(table, case, big_endian) {
            fault
        } else {
            continue;
        };
        faults.push((case.sample.opcode, format!("`{}`: {fault}", case.text)));
    }
    faults.dedup_by_key(|fault| fault.0);
    let report: Vec<_> = faults.iter().map(|(opcode, fault)| format!("{}: {fault}", table.name(*opcode))).collect();
    assert!(report.is_empty(), "{} rows are wrong:\n{}", report.len(), report.join("\n"));
}

fn bytes(table: &Table, opcode: Opcode, operands: &[Operand], big_endian: bool) -> Option<Vec<u8>> {
    let encoded = table.encode(opcode, operands).ok()?;
    Some(table.bytes(encoded.bits, encoded.size, big_endian)[..encoded.size.into()].to_vec())
}

fn draw_cases(table: &Table, opcode: Opcode, big_endian: bool, adjust: &dyn Fn(&mut Sample) -> bool) -> Vec<Case> {
    // Seeded by name, so that adding a row changes no other's samples.
    let seed = table.name(opcode).bytes().fold(0_u64, |seed, byte| seed.wrapping_mul(31) ^ u64::from(byte));
    let mut random = Rng::with_seed(seed);
    let cases = (0..DRAWS).filter_map(|draw| {
        let operands = draw_operands(table, opcode, draw, &mut random)?;
        let mut sample = Sample { opcode, predicate: 0, operands, before: Default::default(), after: "" };
        let bytes = adjust(&mut sample).then(|| bytes(table, opcode, &sample.operands, big_endian))??;
        let mut text = String::new();
        table.print(opcode, sample.predicate, &sample.operands, &mut text, &mut |_, out| out.push('?'));
        Some(Case { sample, text, bytes })
    });
    cases.take(SAMPLES).collect()
}

/// The first two draws take the ends of each range.
fn draw_operands(table: &Table, opcode: Opcode, draw: usize, random: &mut Rng) -> Option<Vec<Operand>> {
    let mut operands: Vec<Operand> = Vec::new();
    for (index, spec) in table.operands(opcode).iter().enumerate() {
        let mut any_name = |names| random.choice(table.names(names)).map(|name| i64::from(name.1));
        let operand = match (table.kinds[usize::from(spec.kind)], spec.link) {
            (_, Link::Tied(def) | Link::Prefixed(def)) => operands[usize::from(def)],
            (_, Link::Follows) => table.following(opcode, index, operands[index - 1].phys()?)?.into(),
            (Kind::Register { names, .. }, _) => {
                // Distinct registers avoid most of the combinations that the architecture leaves unpredictable.
                let is_new = |reg: &PhysReg| operands.iter().all(|other| other.phys() != Some(*reg));
                let drawn: Vec<_> = (0..8).filter_map(|_| Some(PhysReg(any_name(names)? as u8))).collect();
                spec.fixed.or(drawn.iter().copied().find(is_new)).unwrap_or(drawn[0]).into()
            }
            (Kind::Range { min, .. }, _) if draw == 0 => min.into(),
            (Kind::Range { max, .. }, _) if draw == 1 => max.into(),
            (Kind::Range { min, max, step, .. }, _) => {
                (min + random.i64(0..=(max - min) / i64::from(step)) * i64::from(step)).into()
            }
            (Kind::Enum { names, .. }, _) => any_name(names)?.into(),
            (Kind::Custom { codec, .. }, _) => (table.codecs[usize::from(codec)].sample)(random.u64(..)).into(),
        };
        operands.push(operand);
    }
    Some(operands)
}

fn parse_back(table: &Table, case: &Case, big_endian: bool) -> Result<(), String> {
    if !table.is_parsed(case.sample.opcode) {
        return Ok(());
    }
    let mut number = |text: &str| {
        let text = text.trim_start_matches(['.', '+']);
        let hex = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        hex.map(|value| value as i64).or_else(|| text.parse().ok()).map(Operand::Imm)
    };
    // Where several rows read the text, the assembler chooses among them, so any one will do.
    let mut same = |parsed: &sieve_isa::Parsed| {
        bytes(table, parsed.opcode, &parsed.operands, big_endian).is_some_and(|bytes| bytes == case.bytes)
    };
    let parsed = table.parse(&case.text, Features(u128::MAX), &mut number, &mut same);
    parsed.map(drop).map_err(|error| format!("it does not parse back: {error}"))
}

/// The code of all the cases. Those that llvm-mc refuses become faults.
fn assemble(cases: &mut Vec<Case>, options: &[&str], faults: &mut Vec<(Opcode, String)>) -> Vec<u8> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let [source, object, code] = ["rows.s", "rows.o", "rows.bin"].map(|name| folder.path().join(name));
    let mut may_retry = true;
    loop {
        let mut text = String::new();
        for (index, case) in cases.iter().enumerate() {
            // llvm-mc takes a symbol, and no other expression, as the target of some Thumb branches.
            let own = match case.text.find(".+").or(case.text.find(".-")).map(|at| case.text.split_at(at)) {
                Some((start, distance)) => format!(".Lto{index} = {distance}; {start}.Lto{index}"),
                None => case.text.clone(),
            };
            let _ = writeln!(text, "{}; {own}; {}; .balign {STRIDE}", case.sample.before.0, case.sample.after);
        }
        fs::write(&source, text).expect("a writable folder");
        let errors = run(Command::new("llvm-mc-22").args(options).arg("-filetype=obj").arg(&source).arg("-o"), &object);
        let Some(errors) = errors else { break };
        assert!(std::mem::take(&mut may_retry), "llvm-mc still fails without the lines that it refused: {errors}");
        let mut refused = vec![false; cases.len()];
        for line in errors.lines() {
            let Some((place, message)) = line.split_once(": error: ") else { continue };
            let Some(Ok(number)) = place.rsplit(':').nth(1).map(str::parse::<usize>) else { continue };
            refused[number - 1] = true;
            faults.push((cases[number - 1].sample.opcode, format!("`{}`: {message}", cases[number - 1].text)));
        }
        assert!(refused.contains(&true), "llvm-mc failed: {errors}");
        let mut refused = refused.into_iter();
        cases.retain(|_| refused.next() == Some(false));
    }
    let errors = run(Command::new("llvm-objcopy-22").args(["-Obinary", "--only-section=.text"]).arg(&object), &code);
    assert_eq!(errors, None);
    let code = fs::read(code).expect("the code");
    assert_eq!(code.len(), cases.len() * STRIDE, "each sample has its own place");
    code
}

/// The tool's messages, if it fails.
fn run(command: &mut Command, output: &Path) -> Option<String> {
    let result = command.arg(output).output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
    (!result.status.success()).then(|| String::from_utf8_lossy(&result.stderr).into_owned())
}
