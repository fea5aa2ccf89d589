//! Small functions whose results LangRef states.

use sieve_interp::{Fault, Interpreter, Val};

/// Runs a body that leaves an `i32` in `%r`.
fn run(body: &str, vscale: u32) -> Result<Option<i64>, Fault> {
    let text = format!(
        "@g = constant [2 x i16] [i16 1, i16 2]\ndefine i32 @f() {{\n{}\nret i32 %r\n}}",
        body.replace(';', "\n")
    );
    let module = sieve_llvm::read(text, &Default::default()).unwrap();
    let result = Interpreter::new(&module, vscale).call(module.find_global("f").unwrap(), &[])?;
    Ok(if let Val::Bits(bits) = result { Some(bits.low_i64()) } else { None })
}

#[test]
fn poison_comes_and_goes_as_langref_says() {
    for (body, expected) in [
        ("%r = add i32 2147483647, 1", Some(i32::MIN.into())),
        ("%r = add nsw i32 2147483647, 1", None),
        ("%r = shl i32 1, 32", None),
        ("%r = lshr exact i32 3, 1", None),
        ("%r = or disjoint i32 3, 1", None),
        ("%r = trunc nuw i64 -1 to i32", None),
        ("%r = and i32 poison, 0", None),
        ("%r = select i1 true, i32 7, i32 poison", Some(7)),
        ("%r = select i1 poison, i32 7, i32 7", None),
        ("%r = freeze i32 poison", Some(0)),
        ("%r = fptosi float -2.75 to i32", Some(-2)),
        ("%r = fptoui float -1.0 to i32", None),
        ("%r = call i32 @llvm.fptosi.sat(double 1.0e100)", Some(i32::MAX.into())),
        ("%x = fdiv nnan float 0.0, 0.0; %r = bitcast float %x to i32", None),
        ("%r = bitcast <2 x i16> <i16 1, i16 poison> to i32", None),
        (
            "%v = bitcast <4 x i16> <i16 1, i16 2, i16 poison, i16 4> to <2 x i32>; %r = extractelement <2 x i32> %v, i32 0",
            Some(0x2_0001),
        ),
        ("%b = bitcast <4 x i1> <i1 1, i1 0, i1 1, i1 1> to i4; %r = zext i4 %b to i32", Some(13)),
        ("%p = getelementptr inbounds i16, ptr @g, i32 3; %r = ptrtoint ptr %p to i32", None),
    ] {
        assert_eq!(run(body, 1), Ok(expected), "{body}");
    }
}

#[test]
fn undefined_behaviour_is_reported() {
    for body in [
        "%r = udiv i32 1, 0",
        "%r = srem i32 -2147483648, -1",
        "%w = load i64, ptr @g, align 2; %r = trunc i64 %w to i32",
        "store i16 0, ptr @g; %r = add i32 0, 0",
        "br i1 poison, label %next, label %next; next:; %r = add i32 0, 0",
    ] {
        assert!(matches!(run(body, 1), Err(Fault::Undefined(_))), "{body}");
    }
    assert_eq!(run("br label %again; again:; br label %again; never:; %r = add i32 0, 0", 1), Err(Fault::Exhausted));
}

#[test]
fn a_masked_load_touches_only_its_active_lanes_at_any_vscale() {
    let body = "%m = call <vscale x 2 x i1> @llvm.get.active.lane.mask(i32 0, i32 2);\
        %v = call <vscale x 2 x i16> @llvm.masked.load(ptr align 2 @g, <vscale x 2 x i1> %m, <vscale x 2 x i16> splat (i16 10));\
        %s = call i16 @llvm.vector.reduce.add(<vscale x 2 x i16> %v); %r = zext i16 %s to i32";
    assert_eq!([1, 2, 16].map(|vscale| run(body, vscale)), [3, 23, 303].map(|sum| Ok(Some(sum))));
}
