//! Each pass must give a function that is at least as defined as the original, as the interpreter sees the two.

use std::collections::BTreeSet;
use std::fmt::Write;

use sieve_interp::{Interpreter, Val};
use sieve_ir::{Body, Global, Module, Verifier};
use sieve_passes::Pass;

struct Rewritten {
    before: Module,
    after: Module,
    function: Global,
    fired: BTreeSet<&'static str>,
}

fn rewrite(text: &str, passes: &[Pass]) -> Rewritten {
    let [before, mut after] = [(); 2].map(|()| sieve_llvm::read(text.to_string(), &Default::default()).unwrap());
    let (function, mut body, mut fired) = (after.find_global("f").unwrap(), Body::default(), BTreeSet::new());
    after.read_body(function, &mut body).unwrap_or_else(|error| panic!("{error}\n{text}"));
    Verifier::default().verify_body(&after, function, &body).unwrap_or_else(|error| panic!("{error}\n{text}"));
    for pass in passes {
        pass.run(&after, function, &mut body, &mut |name| _ = fired.insert(name));
        Verifier::default()
            .verify_body(&after, function, &body)
            .unwrap_or_else(|error| panic!("{pass:?}: {error}\n{text}"));
    }
    after.set_body(function, body);
    Rewritten { before, after, function, fired }
}

/// The rule, its function's instructions, and a change to those that must stop the rule.
const SCALAR_CASES: &[(&str, &str, &str, &str)] = &[
    ("simplify", "%s = add i2 %x, %y; %r = sub i2 %s, %y", "%s, %y", "%y, %s"),
    ("simplify", "%r = select i1 %a, i2 %x, i2 poison", "poison", "undef"),
    ("put_constant_last", "%c = icmp slt i2 1, %x; %r = zext i1 %c to i2", "1, %x", "%y, %x"),
    ("join_constants", "%s = add nsw i2 %x, 1; %r = add nsw i2 %s, 1", "%r = add nsw", "%r = xor"),
    ("add_opposite_constant", "%r = sub nsw i2 %x, -2", "%x, -2", "-2, %x"),
    ("use_shift_or_mask", "%r = mul nsw i2 %x, -2", "-2", "-1"),
    ("use_shift_or_mask", "%r = urem i2 %x, -2", "urem", "srem"),
    ("invert_compare", "%c = icmp slt i2 %x, %y; %n = xor i1 %c, true; %r = zext i1 %n to i2", "true", "%a"),
    (
        "compare_before_extension",
        "%w = zext i2 %x to i4; %c = icmp slt i4 %w, 2; %r = sext i1 %c to i2",
        "%w, 2",
        "%w, -2",
    ),
    (
        "join_casts",
        "%w = zext i1 %a to i3; %v = sext i3 %w to i5; %s = mul i5 %v, %v; %r = trunc i5 %s to i2",
        "%w = zext i1 %a to i3; %v = sext",
        "%w = sext i1 %a to i3; %v = zext",
    ),
    (
        "drop_decided_select",
        "%s = select i1 %a, i2 %x, i2 %y; %r = select i1 %a, i2 %z, i2 %s",
        "%r = select i1 %a",
        "%r = select i1 %b",
    ),
    ("swap_arms_of_not", "%n = xor i1 %a, true; %r = select i1 %n, i2 %x, i2 %y", "true", "%b"),
    (
        "merge_equal_values",
        "%s = add nsw i2 %x, %y; %t = add i2 %y, %x; %r = select i1 %a, i2 %s, i2 %t",
        "%t = add",
        "%t = sub",
    ),
];

fn scalar_function(instructions: &str) -> String {
    format!("define i2 @f(i1 %a, i1 %b, i2 %x, i2 %y, i2 %z) {{\n{}\nret i2 %r\n}}", instructions.replace("; ", "\n"))
}

/// Tries every value of every parameter, poison included.
fn assert_refines_on_all_inputs(rewritten: &Rewritten, text: &str) {
    let values = |bits: u32| (0..1 << bits).map(move |value| Val::int(bits, value)).chain([Val::Poison]);
    let extend = |lists: Vec<Vec<Val>>, bits| {
        lists.iter().flat_map(|list| values(bits).map(|value| [&list[..], &[value]].concat())).collect()
    };
    let [mut before, mut after] = [&rewritten.before, &rewritten.after].map(|module| Interpreter::new(module, 1));
    for args in [1, 1, 2, 2, 2].into_iter().fold(vec![Vec::new()], extend) {
        let Ok(original) = before.call(rewritten.function, &args) else { continue };
        let result = after.call(rewritten.function, &args).unwrap();
        assert!(
            result.refines(&original, &rewritten.after, sieve_ir::Type::int(2)),
            "{args:?}: {result:?} for {original:?}\n{text}"
        );
    }
}

fn check_scalar(rule: &str, instructions: &str, fires: bool) {
    let text = scalar_function(instructions);
    let rewritten = rewrite(&text, &[Pass::InstCombine, Pass::Gvn { forwards_loads: true }]);
    assert_eq!(rewritten.fired.contains(rule), fires, "{rule}\n{text}");
    assert_refines_on_all_inputs(&rewritten, &text);
}

#[test]
fn scalar_rules_fire_where_they_should_and_refine() {
    for &(rule, instructions, old, new) in SCALAR_CASES {
        check_scalar(rule, instructions, true);
        check_scalar(rule, &instructions.replace(old, new), false);
    }
}

#[test]
fn nested_selects_unnest_in_every_spelling() {
    let guards = [
        "select i1 %n, i1 true, i1 %b",
        "select i1 %b, i1 true, i1 %n",
        "select i1 %a, i1 %b, i1 true",
        "or i1 %n, %b",
        "or i1 %b, %n",
    ];
    let boths = ["select i1 %a, i1 %b, i1 false", "select i1 %b, i1 %a, i1 false", "and i1 %a, %b", "and i1 %b, %a"];
    let nest = |guard: &str, both: &str| {
        format!(
            "%n = xor i1 %a, true; %g = {guard}; %c = {both}; %i = select i1 %c, i2 %x, i2 %y; %r = select i1 %g, i2 %i, i2 %z"
        )
    };
    for (guard, both) in guards.iter().flat_map(|guard| boths.map(|both| (guard, both))) {
        check_scalar("unnest_guarded_select", &nest(guard, both), true);
    }
    check_scalar("unnest_guarded_select", &nest("or i1 %a, %b", boths[0]), false);
}

/// A loop of accesses through pointers that may overlap, with a branch, a local variable and a running choice.
fn memory_function(random: &mut fastrand::Rng) -> String {
    let lanes = if random.bool() { "vscale x 4" } else { "4" };
    let mut text = format!(
        "define i32 @f(ptr %p, ptr %q, ptr noalias %out) {{\nentry:\n%local = alloca i32\nstore i32 1, ptr %local\n\
         %bits = load <{lanes} x i8>, ptr %out, align 1\n%m0 = trunc <{lanes} x i8> %bits to <{lanes} x i1>\n\
         %m1 = icmp slt <{lanes} x i8> %bits, zeroinitializer\n%m2 = and <{lanes} x i1> %m0, %m1\n%m3 = or <{lanes} x i1> %m0, %m1\n\
         %v16 = sext <{lanes} x i8> %bits to <{lanes} x i16>\n%v32 = zext <{lanes} x i8> %bits to <{lanes} x i32>\nbr label %loop\nloop:\n\
         %i = phi i64 [0, %entry], [%next, %join]\n%best = phi i64 [0, %entry], [%chosen, %join]\n%next = add nsw i64 %i, 1\n\
         %m4 = call <{lanes} x i1> @llvm.get.active.lane.mask(i64 %i, i64 3)\n"
    );
    let mut id = 0;
    let mut accesses = |text: &mut String, random: &mut fastrand::Rng| {
        for _ in 0..random.usize(..4) {
            id += 1;
            let (base, index) =
                (["%p", "%p", "%q"][random.usize(..3)], ["0", "0", "1", "%i", "%next", "%best"][random.usize(..6)]);
            let (bits, mask) = (
                [32, 32, 16][random.usize(..3)],
                ["%m0", "%m0", "%m1", "%m2", "%m3", "%m4", "splat (i1 true)"][random.usize(..7)],
            );
            let (ty, mask) = (format!("<{lanes} x i{bits}>"), format!("<{lanes} x i1> {mask}"));
            let load =
                format!("%l{id} = call {ty} @llvm.masked.load(ptr align 1 %a{id}, {mask}, {ty} splat (i{bits} 9))");
            let keep =
                format!("%o{id} = getelementptr [64 x i8], ptr %out, i64 {id}\nstore {ty} %l{id}, ptr %o{id}, align 1");
            let access = match random.usize(..9) {
                0 | 1 => format!("call void @llvm.masked.store({ty} %v{bits}, ptr align 1 %a{id}, {mask})"),
                2 | 3 => format!("{load}\n{keep}"),
                4 => {
                    format!("{load}\ncall void @llvm.masked.store({ty} %l{id}, ptr align 1 %a{id}, <{lanes} x i1> %m0)")
                }
                5 => format!(
                    "{load}\nstore i8 7, ptr %q\n%s{id} = select {mask}, {ty} %l{id}, {ty} %v{bits}\n{}",
                    keep.replace(&format!("%l{id}"), &format!("%s{id}"))
                ),
                6 => format!("store i{bits} {}, ptr %a{id}, align 1", 1000 + id),
                _ => format!(
                    "%l{id} = load i32, ptr %a{id}, align 1\n%t{id} = load i32, ptr %local\n%s{id} = add i32 %l{id}, %t{id}\nstore i32 %s{id}, ptr %local"
                ),
            };
            writeln!(text, "%a{id} = getelementptr i32, ptr {base}, i64 {index}\n{access}").unwrap();
        }
    };
    text += "%here = getelementptr i32, ptr %p, i64 %next\n%there = getelementptr i32, ptr %p, i64 %best\n\
             %new = load i32, ptr %here, align 1\n%old = load i32, ptr %there, align 1\n%better = icmp slt i32 %new, %old\n\
             %chosen = select i1 %better, i64 %next, i64 %best\n";
    accesses(&mut text, random);
    writeln!(
        text,
        "br i1 {}, label %side, label %join\nside:",
        ["%better", "%better", "true", "false"][random.usize(..4)]
    )
    .unwrap();
    accesses(&mut text, random);
    text += "br label %join\njoin:\n";
    accesses(&mut text, random);
    text += "%more = icmp ult i64 %next, 4\nbr i1 %more, label %loop, label %exit\nexit:\n";
    accesses(&mut text, random);
    text + "%sum = load i32, ptr %local\n%low = trunc i64 %chosen to i32\n%r = xor i32 %sum, %low\nret i32 %r\n}"
}

#[test]
fn memory_passes_keep_what_aliasing_pointers_see() {
    let mut fired = BTreeSet::new();
    for seed in 0..400 {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = memory_function(&mut random);
        let rewritten = rewrite(&text, Pass::PIPELINE);
        for (vscale, distance) in [(1, 0), (2, 0), (1, 4), (2, 18), (1, 128)] {
            let bytes: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(1024).collect();
            let [before, after] = [&rewritten.before, &rewritten.after].map(|module| {
                let mut machine = Interpreter::new(module, vscale);
                let [shared, out] = [(); 2].map(|()| machine.allocate(&bytes));
                let args = [shared, shared + distance, out].map(|address| machine.pointer(address));
                let result = machine.call(rewritten.function, &args).unwrap();
                (result.bits().cloned(), machine.read(shared, 1024).unwrap(), machine.read(out, 1024).unwrap())
            });
            assert!(before == after, "seed {seed}, vscale {vscale}, distance {distance}\n{text}");
        }
        fired.extend(rewritten.fired);
    }
    let expected = "forward_load forward_masked_load drop_dead_store drop_store_of_loaded_value select_into_pass_through \
                    unmask_full_access promote_alloca resolve_branch drop_unreachable_block join_blocks drop_dead_code";
    assert_eq!(expected.split_whitespace().find(|rewrite| !fired.contains(rewrite)), None);
}
