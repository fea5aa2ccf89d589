//! Bad input is refused with the right words, at the right place. In each case `§` marks the place.

use sieve_ir::limits::MAX_NESTING;

use crate::*;

#[track_caller]
fn assert_refused(marked: &str, message: &str) {
    let error = reprint(marked.replace('§', "")).expect_err(marked);
    assert!(error.message().contains(message), "{marked}\n{error}");
    assert_eq!(error.offset(), marked.find('§'), "{marked}\n{error}");
}

#[test]
fn bad_modules() {
    for (text, message) in [
        ("§bogus", "expected a top-level entity"),
        ("define void @f() §{ ret void", "never closed"),
        ("@g = global i8 1 §/* no end", "the comment has no end"),
        ("@g = global [1 x i8] c§\"a", "the string has no end"),
        ("@g = global i8 0\n§@g = global i8 0", "redefinition of '@g'"),
        ("!0 = !{}\n§!0 = !{}", "redefinition of metadata '!0'"),
        ("@g = global ptr §@h", "undefined value '@h'"),
        ("@g = global §%t zeroinitializer", "undefined type '%t'"),
        ("@g = global i8 0, !a §!3", "undefined metadata '!3'"),
        ("@g = global i8 0 §7", "unexpected text"),
        ("@g = global i8 0, align §3", "power of two"),
        ("@g = global [2 x i8] §[i8 1]", "has 1 members, but its type has 2"),
        ("@g = global {i8} {§i16 1}", "has type 'i16', but 'i8' is expected"),
        ("@g = global float §0.1", "not an exact constant"),
        ("@g = global ptr §0", "not a constant of type 'ptr'"),
        ("@g = global i8 §trunc (i8 1 to i8)", "invalid 'trunc'"),
        ("@g = global §x86_fp80 zeroinitializer", "'x86_fp80' is not supported"),
        ("@g = global ptr §ptrauth (ptr @g, i32 0)", "'ptrauth' constant is not supported"),
        ("§@g = global <vscale x 1 x i8> zeroinitializer", "needs a fixed size"),
        ("§@g = common global i8 1", "zero and mutable"),
        ("§@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "cycle"),
        ("§declare internal void @f()", "a declaration cannot be 'internal'"),
        ("§declare void @f(i32 byval(i32))", "needs a pointer"),
        ("attributes #0 = { §nosuch }", "unknown attribute"),
        ("§target datalayout = \"e-i64:7\"", "invalid data layout"),
        ("!a = !{!0}\n!0 = !DIFile(§nosuch: 1)", "unknown field 'nosuch'"),
        ("@g = global §i8193 0", "from 1 to 8192 bits"),
        ("@g = global §<4097 x i8> zeroinitializer", "from 1 to 4096 lanes"),
        ("@g = global [§99999999999999999999 x i8] zeroinitializer", "too large"),
        ("§define void @f([65537 x i8] %a) { ret void }", "more than 65536 members"),
    ] {
        assert_refused(text, message);
    }
}

#[test]
fn bad_bodies() {
    for (code, message) in [
        ("§nosuch", "expected an instruction"),
        ("%y = add i32 %x, 1 §next:", "no terminator"),
        ("%y = add i32 %x, §%z", "undefined value '%z'"),
        ("br label §%nowhere next:", "undefined value '%nowhere'"),
        ("%y = add i64 §%x, 1", "'%x' has type 'i32', but 'i64' is expected"),
        ("%y = add i64 §%z, 1 %z = add i32 1, 1", "'%z' has type 'i32', but 'i64' is expected"),
        ("§%x = add i32 1, 1", "redefinition of '%x'"),
        ("%4 = add i32 1, 1 §%3 = add i32 1, 1", "out of order"),
        ("§%y = store i32 1, ptr %p", "cannot have a name"),
        ("call void §@nosuch()", "undefined value '@nosuch'"),
        ("§%y = cleanuppad within none []", "'cleanuppad' is not supported"),
        ("§%y = fadd i32 %x, %x", "invalid 'fadd' with operands (i32, i32)"),
        ("§%y = zext i32 %x to i8", "invalid 'zext'"),
        ("§%y = bitcast i32 %x to double", "invalid 'bitcast'"),
        ("§%y = select i32 %x, i8 1, i8 2", "invalid 'select'"),
        ("§%y = load i32, i32 %x", "invalid 'load'"),
        ("§%y = load atomic i24, ptr %p acquire, align 4", "invalid 'load'"),
        ("§store atomic i32 1, ptr %p acquire, align 4", "atomic ordering"),
        ("§%y = load [70000 x i8], ptr %p", "more than 65536 members"),
        ("§%y = getelementptr {i8}, ptr %p, i32 0, i32 %x", "invalid 'getelementptr'"),
        ("§%y = getelementptr {i8}, ptr %p, i32 0, i32 1", "invalid 'getelementptr'"),
        ("§%y = extractvalue {i8} undef, 1", "invalid member index"),
        ("§%y = shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2>", "invalid 'shufflevector'"),
        ("§ret i32 %x next:", "the function returns 'void'"),
        ("§br i32 %x, label %a, label %a a:", "invalid 'br'"),
        ("§switch i32 %x, label %a [i32 1, label %a i32 1, label %a] a:", "same case twice"),
        ("§br label %entry a:", "entry block"),
        ("§%y = add i32 %y, 1", "operand 1 is not defined on every path"),
        ("§%y = add i32 1, %z %z = add i32 1, 1", "operand 2 is not defined on every path"),
        (
            "br i1 true, label %a, label %b a: %y = add i32 1, 1 br label %b b: §%z = add i32 %y, 1",
            "not defined on every path",
        ),
        ("br label %a a: §%y = phi i32 [%z, %entry] %z = add i32 1, 1", "not defined on every path"),
        ("br i1 true, label %a, label %a a: §%y = phi i32 [1, %entry]", "one entry for each edge"),
        ("br i1 true, label %a, label %a a: §%y = phi i32 [1, %entry], [2, %entry]", "different values"),
        ("br label %a a: %y = add i32 1, 1 §%z = phi i32 [1, %entry]", "phis must come first"),
        ("invoke void %p() to label %a unwind label %b a: ret void b: §unreachable c:", "without a landingpad"),
        ("br label %a a: §%y = landingpad i8 cleanup", "only unwinding"),
        (
            "%y = invoke i8 %p() to label %a unwind label %b a: ret void b: landingpad i8 cleanup §resume i8 %y c:",
            "every path",
        ),
        ("§musttail call void %p() %y = add i32 1, 1", "followed by a 'ret'"),
        ("§%y = call i32 @llvm.smax(i32 %x, i64 1)", "invalid 'llvm.smax' with operands (i32, i64)"),
        ("§%y = call i8 @llvm.bswap.i8(i8 1)", "invalid 'llvm.bswap'"),
        (
            "%c = icmp eq i32 %x, 0 §%y = call i32 @llvm.abs(i32 %x, i1 %c)",
            "argument 2 of 'llvm.abs' must be a constant",
        ),
        ("§%y = call <2 x i8> @llvm.vector.extract(<4 x i8> undef, i64 4)", "out of range"),
        ("§%y = call <2 x i8> @llvm.masked.load(ptr %p, <4 x i1> undef, <2 x i8> undef)", "invalid 'llvm.masked.load'"),
    ] {
        assert_refused(
            &format!("define void @f(i32 %x, ptr %p) personality ptr @f {{\nentry:\n{code}\nret void\n}}"),
            message,
        );
    }
}

#[test]
fn unreachable_code_may_use_anything() {
    reprint("define i32 @f() { ret i32 0 dead: %a = add i32 %b, 1 %b = add i32 %a, 1 ret i32 %b }").unwrap();
}

#[test]
fn nesting_is_accepted_near_the_limit_and_refused_past_it() {
    let shapes: [fn(usize) -> String; 5] = [
        |n| format!("@g = global {}i8{} zeroinitializer", "[1 x ".repeat(n), "]".repeat(n)),
        |n| format!("@g = global ptr {}@g{}", "getelementptr (i8, ptr ".repeat(n), ", i64 1)".repeat(n)),
        |n| format!("!a = !{{{}{}}}", "!{".repeat(n), "}".repeat(n)),
        |n| {
            (0..n).map(|i| format!("%t{i} = type {{%t{}}}\n", i + 1)).collect::<String>()
                + &format!("%t{n} = type {{}}")
        },
        |n| (0..n).map(|i| format!("%t{} = type {{%t{i}}}\n", i + 1)).collect::<String>() + "%t0 = type {}",
    ];
    for shape in shapes {
        reprint(shape(MAX_NESTING as usize - 4)).unwrap();
        assert!(reprint(shape(20_000)).unwrap_err().message().contains("nesting is deeper"));
    }
    assert!(reprint("%t = type {%t}").unwrap_err().message().contains("nesting is deeper"));
}

#[test]
fn a_type_that_doubles_at_each_level_is_not_expanded() {
    let types: String = (0..200).map(|i| format!("%t{} = type {{%t{i}, %t{i}}}\n", i + 1)).collect();
    let text = format!("%t0 = type {{}}\n{types}@g = global %t200 zeroinitializer\n");
    reprint(&text).unwrap();
    assert_refused(
        &format!("{text}define void @f() {{ §%v = load %t200, ptr @g ret void }}"),
        "more than 65536 members",
    );
}

#[test]
fn long_chains_of_metadata_do_not_recurse() {
    let chain: String = (0..20_000).map(|i| format!("!{i} = !{{!{}}}\n", i + 1)).collect();
    let printed = reprint(format!("!a = !{{!0}}\n{chain}!20000 = !{{}}")).unwrap();
    assert!(printed.ends_with("!20000 = !{}\n"));
}

#[test]
fn bitcode_that_is_cut_short_is_refused() {
    let bitcode = opt_bitcode("define void @f() { ret void }");
    for length in 4..bitcode.len() {
        assert!(reprint(&bitcode[..length]).is_err_and(|error| error.offset().is_some()), "{length} bytes");
    }
}
