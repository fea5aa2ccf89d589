//! The library's errors.

use sieve::ir::{Body, Error as IrError, FunctionBody, Global, Md, MdNode, Module, Source, Type};
use sieve::{ErrorKind, Options};

#[test]
fn each_fault_has_its_kind() {
    let function = |attribute: &str, value: &str| format!("define i32 @f() {attribute} {{\n  ret i32 {value}\n}}");
    let (invalid, options) = (function("", "%absent"), Options::default());
    let error = sieve::compile(invalid.clone(), &options).unwrap_err();
    assert_eq!((error.kind(), error.function(), error.offset()), (ErrorKind::Invalid, Some("f"), invalid.find('%')));

    for attribute in
        ["shadowcallstack", "\"patchable-function-entry\"=\"2\"", "\"zero-call-used-regs\"=\"all\"", "gc \"erlang\""]
    {
        let error = sieve::compile(function(attribute, "0"), &options).unwrap_err();
        assert_eq!((error.kind(), error.function()), (ErrorKind::Unsupported, Some("f")), "{attribute}");
    }
    assert!(sieve::compile(function("\"patchable-function-entry\"=\"0\"", "0"), &options).is_ok());
    let large = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"Code Model\", i32 4}";
    assert_eq!(sieve::compile(large, &options).unwrap_err().to_string(), "not supported: the module flag 'Code Model'");

    let error = sieve::compile("", &Options { cpu: Some("abacus".into()), ..options }).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Options);
}

#[test]
fn a_module_must_have_the_layout_of_its_target() {
    assert_eq!(sieve::compile_module(&Module::default(), &Options::default()).unwrap_err().kind(), ErrorKind::Options);
}

struct Faulty;

impl Source for Faulty {
    fn read_body(&self, _: &Module, _: Global, _: &mut Body) -> Result<(), IrError> {
        panic!("planted")
    }

    fn read_node(&self, _: &Module, _: Md) -> Result<MdNode, IrError> {
        Ok(MdNode::tuple([]))
    }

    fn text(&self) -> Option<&[u8]> {
        None
    }
}

#[test]
fn a_panic_becomes_an_error_on_any_thread() {
    for threads in [1, 3] {
        let options = Options { threads, ..Options::default() };
        let mut module = sieve::new_module(&options).unwrap();
        module.source = Some(std::sync::Arc::new(Faulty));
        for (name, bytes) in [("first", 1 << 20), ("second", 2 << 20), ("third", 3 << 20)] {
            let function = module.add_function(name, Type::VOID, &[]).unwrap();
            module[function].as_function_mut().unwrap().body = FunctionBody::Unread { bytes };
        }
        let error = sieve::compile_module(&module, &options).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Internal);
        assert_eq!(error.to_string(), "in function 'first': internal error in read: planted");
    }
}
