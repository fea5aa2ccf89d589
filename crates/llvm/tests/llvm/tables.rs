//! Every row of the tables of intrinsics and attributes, against LLVM.

use std::fmt::Write;

use sieve_ir::*;

use crate::*;

/// A type for each word of a signature's result, and for each of its parameters.
fn sample_types(intrinsic: Intrinsic) -> [Vec<Type>; 2] {
    let parts: [&str; 2] = intrinsic.signature().split_once(':').unwrap().into();
    let words = parts.map(|part| {
        part.split(' ').filter(|word| !["", "{", "}", "..."].contains(word)).map(|word| word.trim_matches(['#', '~']))
    });
    let choose = |word: &str| {
        let lane = if word.ends_with('F') {
            Type::F32
        } else if word.ends_with(['P', 'Q']) {
            Type::PTR
        } else if word == "VB" {
            Type::I1
        } else {
            Type::I32
        };
        if word.starts_with('V') { Type::vector(lane, 840) } else { lane }
    };
    let chosen: Vec<Type> =
        words.iter().cloned().flatten().filter(|word| word.starts_with(char::is_uppercase)).map(choose).collect();
    let nth = |digit: u8| chosen[usize::from(digit - b'0')];
    let sample = |word: &str| match *word.as_bytes() {
        [b'A'..=b'Z', ..] => choose(word),
        [b'm', b'd'] => Type::METADATA,
        [b'm', digit] => nth(digit).mask_type(),
        [b'e', digit] => nth(digit).lane_type(),
        [digit] => nth(digit),
        [digit, b'/', parts] => nth(digit).with_lanes(840 / u32::from(parts - b'0')),
        [b'i', ..] => Type::int(word[1..].parse().unwrap()),
        [b'p', ..] => Type::PTR,
        [b'd', ..] => Type::F64,
        _ => Type::VOID,
    };
    words.map(|words| words.map(sample).collect())
}

#[test]
fn intrinsics_have_the_names_signatures_and_immediates_that_llvm_gives_them() {
    let (module, mut text) = (Module::default(), String::from("define void @f() {\n"));
    let mut rows = Vec::new();
    let before_llvm_22 = [Intrinsic::ConvertToFp16, Intrinsic::ConvertFromFp16, Intrinsic::VpSplat];
    for &intrinsic in Intrinsic::NEUTRAL.iter().filter(|intrinsic| !before_llvm_22.contains(intrinsic)) {
        let [results, params] = sample_types(intrinsic);
        let result = if let [one] = results[..] { one } else { module.types.structure(&results) };
        let name = String::from_utf8(intrinsic.mangled_name(&module.types, result, &params).unwrap()).unwrap();
        assert_eq!(Intrinsic::from_name(&name, &module.names), intrinsic);
        let argument = |&ty: &Type| format!("{ty} {}", if ty == Type::METADATA { "!{}" } else { "zeroinitializer" });
        let arguments = params.iter().map(argument).collect::<Vec<_>>().join(", ");
        let dots = if intrinsic.is_variadic() { " (...)" } else { "" };
        writeln!(text, "call {}{dots} @llvm.{}({arguments})", module.types.display(result), intrinsic.stem()).unwrap();
        rows.push((intrinsic, name));
    }
    let declared = read(opt(&["-S", "-disable-verify"], text + "ret void }")).unwrap();
    for (intrinsic, name) in rows {
        let global = declared.find_global(&name).unwrap_or_else(|| panic!("LLVM does not call it {name}"));
        let params = declared.function(global).param_attrs.iter().enumerate();
        let immediates: Vec<_> =
            params.filter(|&(_, &attrs)| declared[attrs].has(AttrFlags::IMM_ARG)).map(|(index, _)| index).collect();
        // LangRef wants the flag of `vp.abs` to be a constant, though LLVM does not mark it.
        assert!(intrinsic == Intrinsic::VpAbs || intrinsic.immediate_args().eq(immediates), "{name}");
        let attrs = &declared[declared[global].attrs];
        let is_pure = matches!(intrinsic.effects(), Effects::Pure | Effects::Partial);
        assert!(!is_pure || attrs.memory() == MemoryEffects::NONE, "{name} has effects");
    }
}

#[test]
fn target_intrinsics_lose_only_their_type_suffixes() {
    let names = Names::default();
    for (name, stem) in [
        ("llvm.aarch64.sve.ld1.gather.index.nxv2f64.p0", "llvm.aarch64.sve.ld1.gather.index"),
        ("llvm.aarch64.sve.fcvt.bf16f32.v2", "llvm.aarch64.sve.fcvt.bf16f32.v2"),
        ("llvm.arm.mve.vld2q.v8bf16.p0v8i16", "llvm.arm.mve.vld2q"),
        ("llvm.aarch64.sve.rev.b16", "llvm.aarch64.sve.rev.b16"),
    ] {
        assert_eq!(Intrinsic::from_name(name, &names), Intrinsic::Target(names.intern(stem)));
    }
}

#[test]
fn attribute_flags_have_their_bitcode_numbers() {
    let on_parameters = "allocalign allocptr dead_on_return dead_on_unwind immarg inreg nest noalias noext noundef nonnull \
        readnone readonly returned signext swiftasync swifterror swiftself writable writeonly zeroext";
    let mut text = String::new();
    for keyword in AttrFlags::all().keywords().filter(|&keyword| keyword != "builtin") {
        let is_param = on_parameters.split_whitespace().any(|word| word == keyword);
        let (param, function) = if is_param { (keyword, "") } else { ("", keyword) };
        let ty = if keyword.ends_with("ext") || keyword == "allocalign" { "i32" } else { "ptr" };
        writeln!(text, "declare void @\"{keyword}\"({ty} {param}) {function}").unwrap();
    }
    let print = |input: Vec<u8>| String::from_utf8(sieve_llvm::print(&read(input).unwrap()).unwrap()).unwrap();
    assert_same_lines(&print(opt(&["-disable-verify"], &text)), &print(opt(&["-S", "-disable-verify"], &text)));
}
