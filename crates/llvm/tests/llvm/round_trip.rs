//! What is read and printed is, to LLVM, the module that went in.

use sieve_ir::*;

use crate::*;

#[test]
fn text_and_bitcode_print_back_unchanged() {
    for text in &MODULES[..3] {
        let wanted = opt_text(text);
        assert_same_lines(&opt_text(reprint(text).unwrap()), &wanted);
        assert_same_lines(&opt_text(reprint(opt_bitcode(text)).unwrap()), &wanted);
    }
}

#[test]
fn printed_text_is_a_fixed_point() {
    for text in MODULES {
        let printed = reprint(text).unwrap();
        assert_same_lines(&reprint(&printed).unwrap(), &printed);
    }
}

/// LLVM's upgrade renames values and reorders declarations, so the names go and the lines are sorted.
fn upgraded(input: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8(opt(&["-S", "-passes=strip-nondebug,strip-dead-prototypes"], input)).unwrap();
    let without_group =
        |line: &'_ str| line.split(' ').filter(|word| !word.starts_with('#')).collect::<Vec<_>>().join(" ");
    let mut lines: Vec<_> = text.lines().filter(|line| !line.starts_with([';', 's'])).map(without_group).collect();
    lines.sort();
    lines.dedup();
    lines.join("\n")
}

#[test]
fn old_text_and_bitcode_are_upgraded_as_llvm_does() {
    let wanted = upgraded(MODULES[3]);
    for input in [MODULES[3].as_bytes(), include_bytes!("../modules/old-15.bc"), include_bytes!("../modules/old-19.bc")]
    {
        let printed = reprint(input).unwrap();
        for new in [
            "(ptr align 2 %p, <4 x i1> %m,",
            "@llvm.lifetime.start.p0(ptr %slot)",
            "#dbg_value(i32 %mode",
            "splat (i32 5)",
        ] {
            assert!(printed.contains(new), "{new} is not in {printed}");
        }
        assert_same_lines(&upgraded(printed), &wanted);
    }
}

#[test]
fn old_module_flags_protect_every_function_that_does_not_opt_out() {
    let module = read(MODULES[3]).unwrap();
    let attr = |function: &str, key| module[module[module.find_global(function).unwrap()].attrs].string(key);
    assert_eq!(attr("f", "branch-target-enforcement"), Some(""));
    assert_eq!(attr("unprotected", "branch-target-enforcement"), None);
    assert_eq!(attr("unprotected", "sign-return-address"), Some("non-leaf"));
    assert_eq!(module.int_flag("sign-return-address"), Some(2));
}

#[test]
fn spacing_and_comments_change_nothing() {
    for text in MODULES {
        let wanted = reprint(text).unwrap();
        let code: Vec<&str> = text.lines().filter(|line| !line.starts_with(';')).collect();
        let variants = [
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            text.replace("\n  ", "\n\t").trim_end().into(),
            code.join(" ").into(),
            code.join(" /* } \" ;\n { */\n").into(),
            code.iter().flat_map(|line| [line.as_bytes(), b" ; \xff\xfe } ) \" /*\n"]).flatten().copied().collect(),
        ];
        variants.iter().for_each(|variant| assert_same_lines(&reprint(variant).unwrap(), &wanted));
    }
}

#[test]
fn a_wrapper_and_a_summary_change_nothing() {
    let bitcode = opt_bitcode(MODULES[1]);
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes).concat();
    let wanted = reprint(&bitcode).unwrap();
    assert_eq!(reprint([&header[..], &bitcode, &[0; 12]].concat()).unwrap(), wanted);
    assert_eq!(reprint(opt(&["-module-summary"], MODULES[1])).unwrap(), wanted);
    assert_eq!(
        reprint("@g = global i8 1\n^0 = module: (path: \"a\", hash: (0, 0))\n^1 = flags: 8").unwrap(),
        "@g = global i8 1\n"
    );
}

#[test]
fn nodes_have_the_same_fields_from_text_and_bitcode() {
    let fields = |input: Vec<u8>| {
        let printed = reprint(input).unwrap();
        // The order of a node's fields decides how the others are numbered, so references are left out.
        let mut all: Vec<_> = printed
            .split(['(', ')', ','])
            .filter(|part| part.contains(": ") && !part.contains('!'))
            .map(str::trim)
            .collect();
        all.sort_unstable();
        all.join("\n")
    };
    assert_same_lines(&fields(opt_bitcode(MODULES[2])), &fields(opt_text(MODULES[2]).into()));
}

#[test]
fn one_body_serves_many_modules_and_threads() {
    let inputs = MODULES.iter().flat_map(|text| [text.as_bytes().to_vec(), opt_bitcode(text)]);
    let modules: Vec<Module> = inputs.map(|input| read(input).unwrap()).collect();
    let print_all = |reuse: bool| {
        let (mut body, mut all) = (Body::default(), String::new());
        for (module, function) in
            modules.iter().step_by(2).chain(&modules[1..]).flat_map(|m| m.definitions().map(move |f| (m, f)))
        {
            body = if reuse { body } else { Body::default() };
            module.read_body(function, &mut body).unwrap();
            all += &sieve_llvm::print_function(module, function, &body);
        }
        all
    };
    std::thread::scope(|scope| {
        let others = [(); 3].map(|()| scope.spawn(|| print_all(true)));
        let wanted = print_all(false);
        others.into_iter().for_each(|other| assert_same_lines(&other.join().unwrap(), &wanted));
    });
}

#[test]
fn blocks_whose_addresses_are_taken_are_marked() {
    for input in [MODULES[0].as_bytes().to_vec(), opt_bitcode(MODULES[0])] {
        let (module, mut body) = (read(input).unwrap(), Body::default());
        module.read_body(module.find_global("jumps").unwrap(), &mut body).unwrap();
        assert_eq!(
            body.blocks().iter().map(|&block| body[block].address_taken).collect::<Vec<_>>(),
            [false, true, true]
        );
    }
}

#[test]
fn the_chosen_layout_gives_the_alignments() {
    let layout_for = |triple: &str| (triple == "mine").then(|| DataLayout::parse("e-i64:128").unwrap());
    let text = "define void @f(ptr %p) { store i64 0, ptr %p\n ret void }\ntarget triple = \"mine\"";
    let module = sieve_llvm::read(text, &ReadOptions { keep_names: true, layout_for: Some(&layout_for) }).unwrap();
    assert!(String::from_utf8(sieve_llvm::print(&module).unwrap()).unwrap().contains("store i64 0, ptr %p, align 16"));
}

#[test]
fn edited_and_built_code_prints() {
    let (mut module, mut body) = (read(MODULES[2]).unwrap(), Body::default());
    let function = module.find_global("f").unwrap();
    module.read_body(function, &mut body).unwrap();
    let add = body.all_insts().find(|&inst| body[inst].opcode == Opcode::Add).unwrap();
    let multiply = body.next_inst(add).unwrap();
    body.operands_mut(multiply).fill(Value::arg(0));
    body.remove(add);
    body.names.set_value(multiply.into(), b"x");
    module.set_body(function, body);

    let lanes = Type::scalable(Type::I16, 4);
    let built = module.add_function("built", lanes, &[Type::PTR, lanes.mask_type()]).unwrap();
    let mut builder = Builder::new(&module, built);
    let zero = builder.zero(lanes);
    let loaded = builder.masked_load(builder.arg(0), Align::from_log2(1), builder.arg(1), zero);
    builder.ret(loaded);
    let body = builder.finish();
    module.set_body(built, body);

    verify_all(&module).unwrap();
    let printed = opt_text(sieve_llvm::print(&module).unwrap());
    assert_eq!(printed.matches("#dbg_value(i32 poison").count(), 2);
    assert!(printed.contains("%x.1 = mul i32 %x, %x"));
    assert!(printed.contains("@llvm.masked.load.nxv4i16.p0(ptr align 2 %0, <vscale x 4 x i1> %1,"));
}

#[test]
fn locations_are_numbered_in_the_order_of_the_text() {
    let text = MODULES[2].replace("ret i32 %z, !dbg !32", "ret i32 %z, !dbg !31");
    for input in [opt_bitcode(&text), text.into()] {
        let (module, mut body) = (read(input).unwrap(), Body::default());
        module.read_body(module.find_global("f").unwrap(), &mut body).unwrap();
        let locations = |inst| body.records_before(inst).map(|id| body.record(id).loc).chain([body[inst].loc]);
        let numbers: Vec<u32> = body.all_insts().flat_map(locations).map(Loc::as_u32).collect();
        assert_eq!(numbers, [0, 1, 1, 1, 2, 3, 3, 3, 3, 4, 5]);
    }
}
