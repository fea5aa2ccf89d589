//! The second pass: types, attribute groups, globals, function headers and named metadata.

use sieve_ir::*;

use super::Parser;
use super::cursor::Id;
use super::index::{Index, Kind, Statement};
use crate::assemble::{compound_type, finish_global};
use crate::spelling::{SANITIZERS, look_up};
use crate::{bail, upgrade};

pub fn read_statements(text: &[u8], statements: &[Statement], index: &mut Index, module: &mut Module) -> Result<()> {
    let mut pool = ConstPool::default();
    for statement in statements {
        read_statement(text, statement, index, module, &mut pool).map_err(|error| error.at(statement.span.start))?;
    }
    merge_named_metadata(module);
    index.taken_blocks.add_pool(&pool);
    module.consts = pool;
    Ok(())
}

/// A second list with the same name continues the first.
fn merge_named_metadata(module: &mut Module) {
    let mut places = hashbrown::HashMap::new();
    for (name, nodes) in std::mem::take(&mut module.metadata.named) {
        let named = &mut module.metadata.named;
        let place = *places.entry(name.clone()).or_insert(named.len());
        match named.get_mut(place) {
            Some((_, earlier)) => earlier.extend(nodes),
            None => named.push((name, nodes)),
        }
    }
}

fn read_statement(
    text: &[u8],
    statement: &Statement,
    index: &mut Index,
    module: &mut Module,
    pool: &mut ConstPool,
) -> Result<()> {
    let mut parser = Parser::new(text, statement.span.start, index, module);
    let finish = |parser: &Parser| {
        if parser.offset == statement.span.end { Ok(()) } else { Err(parser.error("unexpected text")) }
    };
    match statement.kind {
        Kind::Type => {
            let id = parser.id(b'%')?;
            let named = &index.types[&*id.key()];
            parser = parser.at(named.offset);
            let ty = parser.type_definition(&id.key())?;
            named.ty.get_or_init(|| ty);
            finish(&parser)?;
        }
        Kind::AttrGroup => {
            let (number, attrs) = parser.attr_group()?;
            finish(&parser)?;
            index.attr_groups.insert(number, attrs);
        }
        Kind::NamedMetadata => {
            let list = parser.named_metadata()?;
            finish(&parser)?;
            module.metadata.named.push(list);
        }
        Kind::Variable | Kind::Function | Kind::Alias => {
            let global =
                statement.id.as_ref().and_then(|id| parser.find_global(id)).expect("the index has declared it");
            let mut data = GlobalData::new(&module[global].name, Type::VOID, GlobalKind::Variable(Variable::default()));
            data.offset = statement.span.start;
            let mut header = None;
            if statement.kind == Kind::Function {
                header = parser.function(global, &mut data, pool)?;
            } else {
                parser.variable_or_alias(&mut data, pool)?;
            }
            finish(&parser)?;
            finish_global(module, &mut data);
            module[global] = data;
            if let Some(offsets) = header {
                let definition = &mut index.definitions[global];
                (definition.parameters, definition.attachments) = offsets;
            }
        }
    }
    Ok(())
}

impl<'a> Parser<'a> {
    fn attr_group(&mut self) -> Result<(u32, Attrs)> {
        self.take_word();
        let Id::Number(number) = self.id(b'#')? else { bail!("an attribute group has a number, not a name") };
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut set = self.module[self.index.attr_groups.get(&number).copied().unwrap_or_default()].clone();
        self.attrs(&mut set)?;
        if !self.eat(b'}') {
            return Err(self.error("unknown attribute"));
        }
        upgrade::function_attrs(&mut set);
        Ok((number, self.module.intern_attrs(&set)))
    }

    /// Linkage, preemption and visibility. Tells whether a linkage was stated.
    fn binding(&mut self, data: &mut GlobalData) -> bool {
        let linkage = self.keyword(Linkage::from_name);
        data.linkage = linkage.unwrap_or_default();
        data.dso_local =
            self.keyword(|word| look_up(&[("dso_local", true), ("dso_preemptable", false)], word)) == Some(true);
        data.visibility = self.keyword(Visibility::from_name).unwrap_or_default();
        // These mean nothing in ELF.
        _ = self.eat_word("dllimport") || self.eat_word("dllexport");
        linkage.is_some()
    }

    fn variable_or_alias(&mut self, data: &mut GlobalData, pool: &mut ConstPool) -> Result<()> {
        self.id(b'@')?;
        self.expect(b'=')?;
        let is_declaration = self.binding(data) && matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
        if self.eat_word("thread_local") {
            let model =
                |parser: &mut Self| parser.keyword(TlsModel::from_name).ok_or_else(|| parser.expected("a TLS model"));
            data.tls = Some(if self.peek() == b'(' { self.parenthesised(model)? } else { TlsModel::GeneralDynamic });
        }
        data.unnamed_addr = self.keyword(UnnamedAddr::from_name).unwrap_or_default();
        data.address_space = self.address_space()?.address_space().unwrap_or(0);
        let mut variable =
            Variable { externally_initialized: self.eat_word("externally_initialized"), ..Variable::default() };
        let start = self.cursor;
        let word = self.take_word();
        if !matches!(word, b"global" | b"constant" | b"alias" | b"ifunc") {
            return Err(start.expected("'global' or 'constant'"));
        }
        data.value_type = self.ty()?;
        if matches!(word, b"alias" | b"ifunc") {
            self.expect(b',')?;
            let is_bare = Opcode::from_name(self.word()).is_some();
            let target = if is_bare { self.constant(Type::PTR, pool)? } else { self.typed_constant(pool)? };
            data.kind = if word == b"alias" { GlobalKind::Alias(target) } else { GlobalKind::Ifunc(target) };
        } else {
            variable.is_constant = word == b"constant";
            variable.init = (!is_declaration).then(|| self.constant(data.value_type, pool)).transpose()?;
        }
        while self.eat(b',') {
            if self.peek() == b'!' {
                data.attachments.push(self.attachment()?);
            } else if self.eat_word("code_model") {
                variable.code_model = Some(self.interned_string()?);
            } else if let Some(sanitizer) = self.keyword(|word| look_up(SANITIZERS, word)) {
                variable.sanitizers |= sanitizer as u8;
            } else if !self.placement(data)? {
                return Err(self.error("unknown property of a global"));
            }
        }
        if let GlobalKind::Variable(slot) = &mut data.kind {
            *slot = variable;
            data.attrs = self.function_attrs(&mut AttrSet::default())?;
        }
        Ok(())
    }

    pub fn interned_string(&mut self) -> Result<Name> {
        self.string().map(|text| self.module.names.intern(text))
    }

    /// Reads one of `section`, `comdat` and `align`, if one is here.
    fn placement(&mut self, data: &mut GlobalData) -> Result<bool> {
        if self.eat_word("align") {
            data.align = Some(self.alignment()?);
        } else if self.eat_word("section") {
            data.section = Some(self.interned_string()?).filter(|name| !name.is_empty());
        } else if self.eat_word("comdat") {
            let own = Id::Name((*data.name).into());
            let id = if self.peek() == b'(' { self.parenthesised(|parser| parser.id(b'$'))? } else { own };
            let Some(&comdat) = self.index.comdats.get(&*id.key()) else { bail!("use of undefined comdat '${id}'") };
            data.comdat = Some(comdat);
        } else if self.at_word("partition") {
            return Err(crate::assemble::unsupported("'partition'").at(self.offset));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// A declaration or definition. For a definition, gives where its parameters and its attachments start.
    fn function(
        &mut self,
        global: Global,
        data: &mut GlobalData,
        pool: &mut ConstPool,
    ) -> Result<Option<(usize, usize)>> {
        let is_definition = self.take_word() == b"define";
        while !is_definition && self.peek() == b'!' {
            data.attachments.push(self.attachment()?);
        }
        self.binding(data);
        let mut function = Function { conv: self.call_conv()?, ..Function::default() };
        let mut set = AttrSet::default();
        self.attrs(&mut set)?;
        function.result_attrs = self.module.intern_attrs(&set);
        let result = self.ty()?;
        self.id(b'@')?;

        let parameters = self.offset;
        let (mut params, mut param_attrs) = (Vec::new(), Vec::new());
        let variadic = self.parameters(&mut set, |parser, ty, set, _| {
            params.push(ty);
            param_attrs.push(parser.module.intern_attrs(set));
            Ok(())
        })?;
        function.signature = Signature { result, params: params.into(), variadic };
        function.param_attrs = param_attrs.into();
        data.value_type = compound_type(self.module, &TypeData::Function(function.signature.clone()))?;
        self.function_properties(data, &mut function, pool)?;

        let attachments = self.offset;
        if is_definition {
            while self.peek() == b'!' {
                self.skip_item()?;
                self.node()?;
            }
            let body = &self.index.definitions[global].body;
            if self.offset != body.start {
                return Err(self.expected("the function's body"));
            }
            function.body = FunctionBody::Unread { bytes: body.len() };
            self.offset = body.end;
        }
        data.kind = GlobalKind::Function(function);
        Ok(is_definition.then_some((parameters, attachments)))
    }

    /// Gives each parameter's type, attributes and name to `each`. Tells whether the function is variadic.
    pub fn parameters(
        &mut self,
        set: &mut AttrSet,
        mut each: impl FnMut(&Self, Type, &AttrSet, Option<Id<'a>>) -> Result<()>,
    ) -> Result<bool> {
        let mut first = true;
        self.expect(b'(')?;
        while self.next_in_list(b')', &mut first)? {
            if self.eat_word("...") {
                return self.expect(b')').map(|()| true);
            }
            let ty = self.ty()?;
            set.clear();
            self.attrs(set)?;
            self.located(|parser| {
                let name = (parser.peek() == b'%').then(|| parser.id(b'%')).transpose()?;
                each(parser, ty, set, name)
            })?;
        }
        Ok(false)
    }

    fn function_properties(
        &mut self,
        data: &mut GlobalData,
        function: &mut Function,
        pool: &mut ConstPool,
    ) -> Result<()> {
        data.unnamed_addr = self.keyword(UnnamedAddr::from_name).unwrap_or_default();
        data.address_space = self.address_space()?.address_space().unwrap_or(0);
        data.attrs = self.function_attrs(&mut AttrSet::default())?;
        // A function's `align` reads as an attribute, but is a property.
        data.align = self.module[data.attrs].align();
        if data.align.is_some() {
            let mut set = self.module[data.attrs].clone();
            set.retain(|attr| !matches!(attr, Attr::Align(_)));
            data.attrs = self.module.intern_attrs(&set);
        }
        while self.placement(data)? {}
        function.gc = self.eat_word("gc").then(|| self.interned_string()).transpose()?;
        let mut constant = |word| self.eat_word(word).then(|| self.typed_constant(pool)).transpose();
        (function.prefix, function.prologue, function.personality) =
            (constant("prefix")?, constant("prologue")?, constant("personality")?);
        Ok(())
    }
}
