//! Requests that no target honours. Each changes a program's behaviour or hardening, so it must not be ignored.

use sieve_ir::{AttrFlags, Body, Global, Module};

use crate::{Error, ErrorKind};

const FLAGS: AttrFlags = AttrFlags::SHADOW_CALL_STACK
    .union(AttrFlags::SAFE_STACK)
    .union(AttrFlags::SPECULATIVE_LOAD_HARDENING)
    .union(AttrFlags::SANITIZE_MEMTAG)
    .union(AttrFlags::FN_RET_THUNK_EXTERN)
    .union(AttrFlags::PRESPLIT_COROUTINE);

/// String attributes of functions, each with the value that asks for nothing.
const ATTRIBUTES: [(&str, Option<&str>); 10] = [
    ("fentry-call", Some("false")),
    ("function-instrument", Some("xray-never")),
    ("instrument-function-entry-inlined", None),
    ("instrument-function-exit-inlined", None),
    ("patchable-function", None),
    ("patchable-function-entry", Some("0")),
    ("patchable-function-prefix", Some("0")),
    ("split-stack", None),
    ("xray-instruction-threshold", None),
    ("zero-call-used-regs", Some("skip")),
];

const ATTACHMENTS: [&str; 3] = ["kcfi_type", "func_sanitize", "pcsections"];

/// Module flags, each with the greatest number that asks for nothing new.
const MODULE_FLAGS: [(&str, u64); 4] =
    [("Code Model", 1), ("kcfi", 0), ("ptrauth-elf-got", 0), ("aarch64-elf-pauthabi-platform", 0)];

fn refuse_any(what: Option<String>) -> Result<(), Error> {
    what.map_or(Ok(()), |what| Err(Error::new(ErrorKind::Unsupported, what)))
}

pub(crate) fn check_module(module: &Module) -> Result<(), Error> {
    let flag = module.flags().find(|(key, value)| {
        MODULE_FLAGS.iter().any(|(name, most)| name == key && value.as_u64().is_some_and(|value| value > *most))
            || (*key == "stack-protector-guard" && value.as_str() != Some("global"))
    });
    refuse_any(flag.map(|(key, _)| format!("the module flag '{key}'")))?;
    let has_linker_options =
        module.metadata.list("llvm.linker.options").iter().any(|&node| !module[node].operands.is_empty());
    refuse_any(has_linker_options.then(|| "`llvm.linker.options`".into()))
}

pub(crate) fn check_function(module: &Module, function: Global, body: &Body) -> Result<(), Error> {
    let attrs = &module[module[function].attrs];
    let is_asked_for = |(key, value): (&[u8], &[u8])| {
        ATTRIBUTES
            .iter()
            .find(|(name, idle)| name.as_bytes() == key && idle.map(str::as_bytes) != Some(value))
            .map(|row| row.0)
    };
    let attribute = (attrs.flags & FLAGS).keywords().next().or_else(|| attrs.strings().find_map(is_asked_for));
    refuse_any(attribute.map(|name| format!("the attribute `{name}`")))?;
    let mut attached = body.function_attachments.iter().map(|(kind, _)| kind.name(&module.names));
    let attachment = attached.find_map(|name| ATTACHMENTS.iter().find(|refused| refused.as_bytes() == name));
    refuse_any(attachment.map(|name| format!("the metadata `!{name}`")))?;
    refuse_any(module.function(function).gc.map(|_| "garbage collection (`gc`)".into()))
}
