//! The module's outline, and its variables, aliases and function headers.

use sieve_ir::*;

use super::Printer;
use super::function::Labels;
use crate::spelling::{SANITIZERS, split};
use crate::upgrade;

/// Variables, then aliases and ifuncs, then functions.
pub fn in_order(module: &Module) -> impl Iterator<Item = (Global, &GlobalData)> {
    let rank = |data: &GlobalData| match data.kind {
        GlobalKind::Variable(_) => 0,
        GlobalKind::Alias(_) | GlobalKind::Ifunc(_) => 1,
        GlobalKind::Function(_) => 2,
    };
    (0..3).flat_map(move |wanted| module.globals().filter(move |(_, data)| rank(data) == wanted))
}

impl Printer<'_> {
    /// What comes before the globals. It is printed last, when every struct type has been met.
    pub fn preamble(&mut self) {
        let module = self.module;
        let properties = [
            ("source_filename = ", &module.source_filename[..]),
            ("target datalayout = ", module.layout.text.as_bytes()),
            ("target triple = ", module.triple.as_bytes()),
        ];
        for (start, value) in properties.into_iter().filter(|(_, value)| !value.is_empty()) {
            self.put(start).string(value).put("\n");
        }
        self.paragraph();
        for line in module.asm.split_inclusive(|&byte| byte == b'\n') {
            self.put("module asm ").string(line.strip_suffix(b"\n").unwrap_or(line)).put("\n");
        }
        self.paragraph();
        let mut next = 0;
        while let Some((&ty, data)) =
            self.structs.items.get(next).and_then(|ty| Some((ty, module.types.as_struct(*ty)?)))
        {
            self.ty(ty).put(" = type ").struct_body(data).put("\n");
            next += 1;
        }
        self.paragraph();
        for comdat in module.comdats.values() {
            self.name("$", &comdat.name).put(" = comdat ").put(comdat.kind.name()).put("\n");
        }
        self.paragraph();
    }

    /// Leaves one empty line, unless nothing has been printed.
    pub fn paragraph(&mut self) {
        self.put_if(!self.out.is_empty() && !self.out.ends_with(b"\n\n"), "\n");
    }

    pub fn globals(&mut self) -> Result<()> {
        let (module, mut body) = (self.module, Body::default());
        for (global, data) in in_order(module) {
            match data.kind {
                GlobalKind::Function(_) if self.is_outdated(data) => {}
                GlobalKind::Function(_) => {
                    let body = (!data.is_declaration())
                        .then(|| module.read_body(global, &mut body))
                        .transpose()?
                        .map(|()| &body);
                    self.paragraph();
                    self.function(global, body);
                }
                _ => self.variable_or_alias(global, data),
            }
        }
        let mut called = std::mem::take(&mut self.intrinsics.items);
        called.sort_by(|(first, _), (second, _)| first.cmp(second));
        for (name, ty) in called {
            let is_declared = module.find_global(&name).is_some_and(|global| !self.is_outdated(&module[global]));
            if let Some(signature) = module.types.as_function(ty).filter(|_| !is_declared) {
                self.paragraph();
                self.put("declare ").ty(signature.result).name(" @", &name).put("(");
                self.list(&signature.params, |printer, &param| printer.ty(param));
                self.ellipsis(signature.variadic, signature.params.len()).put(")\n");
            }
        }
        Ok(())
    }

    /// Whether this declares an intrinsic by an old name or with old arguments. Its calls have been upgraded.
    fn is_outdated(&self, data: &GlobalData) -> bool {
        let Some(Function { intrinsic: Some(intrinsic), signature, .. }) = data.as_function() else { return false };
        match intrinsic {
            Intrinsic::Target(_) => upgrade::debug_record(&data.name).is_some(),
            _ => {
                intrinsic.mangled_name(&self.module.types, signature.result, &signature.params).as_deref()
                    != Some(&data.name)
            }
        }
    }

    fn binding(&mut self, data: &GlobalData) -> &mut Self {
        let is_implied = data.linkage == Linkage::External && !(data.is_declaration() && data.as_variable().is_some());
        self.word(if is_implied { "" } else { data.linkage.name() });
        self.put_if(data.dso_local && !data.implies_dso_local(), "dso_local ");
        self.word(if data.visibility == Visibility::Default { "" } else { data.visibility.name() })
    }

    fn address_space(&mut self, data: &GlobalData, before: &str, after: &str) -> &mut Self {
        if data.address_space == 0 {
            self
        } else {
            self.put(before).put("addrspace(").number(data.address_space).put(")").put(after)
        }
    }

    /// The section, comdat and alignment, each after `separator`.
    fn placement(&mut self, data: &GlobalData, separator: &str) -> &mut Self {
        let module = self.module;
        if let Some(section) = data.section {
            self.put(separator).put("section ").string(&module.names[section]);
        }
        if let Some(comdat) = data.comdat.map(|comdat| &module.comdats[comdat]) {
            self.put(separator).put("comdat");
            if comdat.name != data.name {
                self.name("($", &comdat.name).put(")");
            }
        }
        if let Some(align) = data.align {
            self.put(separator).put("align ").number(align.bytes());
        }
        self
    }

    fn variable_or_alias(&mut self, global: Global, data: &GlobalData) {
        let module = self.module;
        self.global(global).put(" = ").binding(data);
        match data.tls {
            Some(TlsModel::GeneralDynamic) => self.put("thread_local "),
            Some(model) => self.put("thread_local(").put(model.name()).put(") "),
            None => self,
        };
        self.word(data.unnamed_addr.name());
        match data.kind {
            GlobalKind::Variable(variable) => {
                self.address_space(data, "", " ").put_if(variable.externally_initialized, "externally_initialized ");
                self.put(if variable.is_constant { "constant " } else { "global " }).ty(data.value_type);
                if let Some(init) = variable.init {
                    self.put(" ").constant(&module.consts, init);
                }
                if let Some(model) = variable.code_model {
                    self.put(", code_model ").string(&module.names[model]);
                }
                split(SANITIZERS, variable.sanitizers.into()).0.iter().for_each(|name| _ = self.put(", ").put(name));
                self.placement(data, ", ");
            }
            GlobalKind::Alias(target) | GlobalKind::Ifunc(target) => {
                self.put(if matches!(data.kind, GlobalKind::Alias(_)) { "alias " } else { "ifunc " })
                    .ty(data.value_type)
                    .put(", ");
                // LLVM wants no type before an expression here.
                match module.consts.get(target) {
                    Constant::Expr(_) => self.constant(&module.consts, target),
                    _ => self.typed_constant(&module.consts, target),
                };
            }
            GlobalKind::Function(_) => {}
        }
        self.attachments(&data.attachments, ", ").attr_group(data.attrs).put("\n");
    }

    /// A definition if there is a `body`, and otherwise a declaration.
    pub fn function(&mut self, global: Global, body: Option<&Body>) {
        let module = self.module;
        let (data, function, labels) = (&module[global], module.function(global), body.map(Labels::new));
        let Signature { result, params, variadic } = &function.signature;
        self.put(if body.is_some() { "define" } else { "declare" }).attachments(&data.attachments, " ").put(" ");
        self.binding(data)
            .call_conv(function.conv)
            .attrs(function.result_attrs)
            .ty(*result)
            .put(" ")
            .global(global)
            .put("(");
        self.list(params.iter().zip(&function.param_attrs).zip(0..), |printer, ((&ty, &attrs), index)| {
            printer.ty(ty).put(" ").attrs(attrs);
            match &labels {
                Some(labels) => printer.put("%").put(labels.value(Value::arg(index))),
                None => printer.unput_space(),
            }
        });
        self.ellipsis(*variadic, params.len()).put(") ").word(data.unnamed_addr.name()).unput_space();
        self.address_space(data, " ", "").attr_group(data.attrs).placement(data, " ");
        if let Some(collector) = function.gc {
            self.put(" gc ").string(&module.names[collector]);
        }
        for (word, constant) in
            [(" prefix ", function.prefix), (" prologue ", function.prologue), (" personality ", function.personality)]
        {
            if let Some(constant) = constant {
                self.put(word).typed_constant(&module.consts, constant);
            }
        }
        if let Some((body, labels)) = body.zip(labels) {
            self.attachments(&body.function_attachments, " ").put(" {\n").blocks(body, &labels).put("}");
        }
        self.put("\n");
    }

    fn unput_space(&mut self) -> &mut Self {
        self.out.pop_if(|last| *last == b' ');
        self
    }

    pub fn call_conv(&mut self, conv: CallConv) -> &mut Self {
        if conv == CallConv::C { self } else { self.word(&conv.to_string()) }
    }
}
