//! The table language: what its loops make, and the mistakes that it refuses.

const PRELUDE: &str = "latency alu 1\nreg X GPR x0..30@0\nenum Cond eq ne hs\n";

fn generate(text: &str) -> Result<String, String> {
    let generated = sieve_isa_gen::generate(&[("prelude".into(), PRELUDE.into()), ("rows".into(), text.into())])?;
    Ok(String::from_utf8_lossy(&generated.files[0].1).into_owned())
}

#[test]
fn loops_make_opcodes_and_families() {
    let source = generate(
        r#"set Lanes t size = b 00 | h 01 | s 10
           for Lanes b s * op opc = add 0 | sub 1 {
             if $op$t not subb {
               $OP.$T "$op <=d:X>" "$size $opc $(3*2:24) d:5"
             }
           }"#,
    )
    .unwrap();
    let constants: Vec<_> = source.lines().filter(|line| line.starts_with("pub const")).take(5).collect();
    assert_eq!(
        constants,
        [
            "pub const ADD_B: Opcode = Opcode(16);",
            "pub const ADD_S: Opcode = Opcode(17);",
            "pub const SUB_S: Opcode = Opcode(18);",
            "pub const ADD: Family = Family([16, 0, 17, 0, 0, 0, 0, 0]);",
            "pub const SUB: Family = Family([0, 0, 18, 0, 0, 0, 0, 0]);",
        ]
    );
}

#[test]
fn mistakes_are_named_with_their_line() {
    let cases = [
        (r#"A "a <d:X>" "$(0:26) d:5""#, "rows:1: A: the encoding has 31 bits"),
        (r#"A "a <d:X>" "$(0:28) d:4""#, "rows:1: A: bit 4 of `d` is not in the encoding"),
        (r#"A "a <c:Cond>" "$(0:31) c:1""#, "rows:1: A: bit 1 of `c` is not in the encoding"),
        (r#"A "a #<i:s4>" "$(0:27) i:5""#, "rows:1: A: the field of `i` does not match its range"),
        (r#"A "a <d:X>" "$(0:27) n:5""#, "rows:1: A: the syntax has no operand `n`"),
        (r#"A "a <=i:u5>" "$(0:27) i:5""#, "rows:1: A: `i` is not a register"),
        (r#"A "a" "$(0:32)" fast"#, "rows:1: A: `fast` is not a feature, a latency class, a trait or a twin"),
        ("A a pseudo\nA a pseudo", "rows:2: A: there is already a row A"),
        ("A$x a pseudo", "rows:1: there is no variable `x`"),
        ("\nfor a b = 1 | 2 3 {\n}", "rows:2: `1` should have 2 values"),
        ("for a = 1 {", "rows:1: `{` is not closed"),
    ];
    for (text, error) in cases {
        assert_eq!(generate(text).unwrap_err(), error);
    }
}
