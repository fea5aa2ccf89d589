//! The assembler for inline and module assembly.
//!
//! It makes one pass, straight into the sink of an object, and leaves references to later labels to the sink's fix-ups.
//! So an instruction that names a label takes its widest form unless the text asks for another, and whatever decides a
//! size must be known where it is used. Instructions are parsed by the target's table.

mod directives;
mod expression;
mod frames;
mod macros;
mod sections;
mod statements;
mod template;

use hashbrown::HashMap;
use sieve_isa::{Features, Label, Operand, Parsed, Symbol};

use self::macros::Macro;
use self::statements::{Statement, split_name, unquoted};
use self::template::OPERAND_PREFIX;
pub(crate) use self::template::Template;
use crate::{Error, Format, Mark, Section, Sink, Sym, Unit, Value};

/// How deeply expressions, macros and conditions nest.
const MAX_DEPTH: u32 = 100;
/// How much work one function's or module's assembly may make, in bytes of statements after all repetition.
const MAX_WORK: usize = 1 << 24;

/// What is wrong with a statement.
type Fault = String;

/// What module assembly leaves for the statements in functions.
#[derive(Clone, Default)]
pub(crate) struct Definitions {
    macros: HashMap<String, Macro>,
    constants: HashMap<String, i64>,
    added_features: Features,
}

/// What lasts from one statement of a function to the next.
pub(crate) struct State {
    pub definitions: Definitions,
    /// The offset of the canonical frame address, which some directives count from.
    pub frame_offset: i64,
    /// What the symbolic operands of the current statement stand for.
    pub operands: Vec<Value>,
    /// How much more padding the alignments so far might need at another address.
    pub slack: u64,
    features: Features,
    symbols: HashMap<String, Sym>,
    /// For each number, its last label, and the next one if something has referred to it.
    numbered: HashMap<String, [Option<Sym>; 2]>,
    /// The index of the section and the offset of each label that has been passed.
    places: HashMap<Sym, (usize, u64)>,
    sections: sections::Sections,
    /// The constants of `ldr reg, =value` that wait for a place: their section, label, value and size.
    literals: Vec<(usize, Sym, Value, u8)>,
    remembered_offsets: Vec<i64>,
    /// How many more instructions the open predication block covers.
    predicated: u8,
    next_label_is_function: bool,
    expansions: u32,
    work: usize,
}

impl State {
    pub fn new(definitions: Definitions, format: &dyn Format, section: Section) -> State {
        State {
            features: format.features() | definitions.added_features,
            definitions,
            frame_offset: 0,
            operands: Vec::new(),
            slack: 0,
            symbols: HashMap::new(),
            numbered: HashMap::new(),
            places: HashMap::new(),
            sections: sections::Sections::new(section),
            literals: Vec::new(),
            remembered_offsets: Vec::new(),
            predicated: 0,
            next_label_is_function: false,
            expansions: 0,
            work: 0,
        }
    }
}

pub(crate) struct Assembler<'a> {
    pub unit: &'a Unit<'a>,
    pub format: &'a dyn Format,
    pub sink: &'a mut dyn Sink,
    pub state: &'a mut State,
}

impl Assembler<'_> {
    /// Assembles `source`, and returns to the section that the state began in.
    pub fn assemble(&mut self, source: &[u8]) -> Result<(), Error> {
        let source = str::from_utf8(source).map_err(|_| Error::Unsupported("assembly that is not UTF-8".into()))?;
        self.run(&statements::split(source, self.unit.conventions.dialect.comment), 0)?;
        self.switch_to(0);
        Ok(())
    }

    /// Places the literals that still wait, and checks that every label was found.
    pub fn finish(&mut self) -> Result<(), Error> {
        while let Some(&(section, ..)) = self.state.literals.first() {
            self.switch_to(section);
            self.place_literals();
        }
        self.switch_to(0);
        let missing =
            self.state.numbered.iter().filter(|(_, [_, next])| next.is_some()).map(|(number, _)| number).min();
        missing.map_or(Ok(()), |number| {
            Err(Error::Object(format!("no label '{number}:' follows '{number}f' in assembly")))
        })
    }

    fn run(&mut self, mut statements: &[Statement], depth: u32) -> Result<(), Error> {
        while let Some(statement) = statements.split_off_first() {
            self.charge(statement, statement.text.len(), depth)?;
            if !self.control(statement, &mut statements, depth)? {
                self.statement(&statement.text).map_err(|fault| statement.error(fault))?;
            }
        }
        Ok(())
    }

    fn charge(&mut self, statement: &Statement, work: usize, depth: u32) -> Result<(), Error> {
        self.state.work = self.state.work.saturating_add(work);
        match (self.state.work > MAX_WORK, depth > MAX_DEPTH) {
            (true, _) => Err(statement.error(format!("the assembly expands to more than {} MiB", MAX_WORK >> 20))),
            (_, true) => Err(statement.error(format!("macros and conditions nest more than {MAX_DEPTH} deep"))),
            _ => Ok(()),
        }
    }

    fn statement(&mut self, text: &str) -> Result<(), Fault> {
        match split_name(text) {
            (name, ":") => self.label(name),
            (name, rest) if rest.starts_with('=') && !name.is_empty() => return self.assign(name, &rest[1..]),
            (name, rest) if name.starts_with('.') => return self.directive(&name.to_ascii_lowercase(), rest),
            _ => return self.instruction(text),
        }
        Ok(())
    }

    fn label(&mut self, name: &str) {
        let symbol = if name.bytes().all(|byte| byte.is_ascii_digit()) {
            let [last, next] = self.state.numbered.entry_ref(name).or_default();
            *last.insert(next.take().unwrap_or_else(|| self.sink.temporary()))
        } else {
            self.symbol(name)
        };
        if std::mem::take(&mut self.state.next_label_is_function) {
            self.sink.mark(symbol, Mark::Type(object::elf::STT_FUNC));
        }
        self.define(symbol);
    }

    fn define(&mut self, symbol: Sym) {
        self.sink.label(symbol);
        self.state.places.insert(symbol, (self.state.sections.current, self.sink.offset().unwrap_or(0)));
    }

    fn here(&mut self) -> Sym {
        let symbol = self.sink.temporary();
        self.define(symbol);
        symbol
    }

    fn numbered_label(&mut self, number: &str, is_ahead: bool) -> Result<Sym, Fault> {
        let [last, next] = self.state.numbered.entry_ref(number).or_default();
        if is_ahead {
            return Ok(*next.get_or_insert_with(|| self.sink.temporary()));
        }
        last.ok_or_else(|| format!("no label '{number}:' comes before"))
    }

    fn operand(&self, name: &str) -> Option<Value> {
        self.state.operands.get(name.strip_prefix(OPERAND_PREFIX)?.parse::<usize>().ok()?).copied()
    }

    fn symbol(&mut self, name: &str) -> Sym {
        let name = unquoted(name);
        let operand = self.operand(&name).and_then(|value| value.plus);
        operand.unwrap_or_else(|| {
            *self.state.symbols.entry(name).or_insert_with_key(|name| self.unit.symbol_called(self.sink, name))
        })
    }

    fn named_value(&mut self, name: &str) -> Value {
        let constant = self.state.definitions.constants.get(name).map(|&constant| Value::constant(constant));
        constant.or_else(|| self.operand(name)).unwrap_or_else(|| self.symbol(name).into())
    }

    fn assign(&mut self, name: &str, text: &str) -> Result<(), Fault> {
        if name == "." {
            return Err("the location counter cannot be assigned to".into());
        }
        let (value, symbol) = (self.expression(text)?, self.symbol(name));
        match value.as_constant() {
            Some(constant) => self.state.definitions.constants.insert(name.into(), constant),
            None => self.state.definitions.constants.remove(name),
        };
        self.sink.alias(symbol, value);
        Ok(())
    }

    fn instruction(&mut self, text: &str) -> Result<(), Fault> {
        let (table, format, features) = (self.unit.conventions.table, self.format, self.state.features);
        let is_predicated = self.state.predicated > 0;
        let (mut references, mut expression_fault) = (Vec::new(), None);
        let mut parse = |is_choosy: bool| {
            let mut expression = |operand: &str| {
                let value = match operand.strip_prefix('=') {
                    Some(literal) => self.literal(text, literal),
                    None => self.expression(operand),
                };
                let value = value.map_err(|fault| expression_fault = Some(fault)).ok()?;
                Some(value.as_constant().map(Operand::Imm).unwrap_or_else(|| {
                    references.push(value);
                    let symbol = Symbol::Label(Label::from_u32(references.len() as u32 - 1));
                    Operand::Symbol { symbol, addend: 0, modifier: value.modifier }
                }))
            };
            table.parse(text, features, &mut expression, &mut |parsed: &Parsed| {
                let can_reach =
                    |(index, operand): (usize, &Operand)| match (*operand, table.fixup(parsed.opcode, index)) {
                        (Operand::Symbol { modifier, .. }, Some(kind)) => {
                            format.relocation(kind, modifier).is_some()
                                || format.distance(kind, modifier, 0, 0).is_some()
                        }
                        _ => true,
                    };
                // A label's distance is not known yet, so it gets the long form. All else prefers the short one.
                let has_label = parsed.operands.iter().any(|operand| matches!(operand, Operand::Symbol { .. }));
                let is_best_size = (table.size(parsed.opcode) >= 4) == (has_label || !table.halfwords);
                (is_best_size || !is_choosy)
                    && (parsed.predicate != 0) == is_predicated
                    && parsed.operands.iter().enumerate().all(can_reach)
            })
        };
        let parsed = parse(true).or_else(|_| parse(false)).map_err(|error| match (error, expression_fault) {
            (sieve_isa::ParseError::Operands, Some(fault)) => format!("{error}: {fault}"),
            _ => error.to_string(),
        })?;
        let reference = parsed.operands.iter().find_map(|operand| match operand {
            Operand::Symbol { symbol: Symbol::Label(index), .. } => Some(references[index.as_u32() as usize]),
            _ => None,
        });
        self.state.predicated = self.state.predicated.saturating_sub(1).max(format.predicated_after(&parsed));
        self.sink.instruction(parsed.opcode, parsed.predicate, &parsed.operands, reference);
        Ok(())
    }

    /// The address of a word that will hold the value after `=`.
    fn literal(&mut self, instruction: &str, text: &str) -> Result<Value, Fault> {
        let (value, section) = (self.expression(text)?, self.state.sections.current);
        let bytes = if split_name(instruction).1.starts_with(['w', 'W', 's', 'S']) {
            4
        } else {
            self.unit.conventions.pointer_bytes
        };
        let known = self.state.literals.last().filter(|last| (last.0, last.2, last.3) == (section, value, bytes));
        Ok(Value::from(known.map(|last| last.1).unwrap_or_else(|| {
            let label = self.sink.temporary();
            self.state.literals.push((section, label, value, bytes));
            label
        })))
    }

    fn place_literals(&mut self) {
        let current = self.state.sections.current;
        for (_, label, value, bytes) in self.state.literals.extract_if(.., |literal| literal.0 == current) {
            self.sink.align(bytes.ilog2() as u8);
            self.sink.label(label);
            self.sink.value(value, bytes);
            self.state.slack += u64::from(bytes);
        }
    }
}

impl Statement {
    fn error(&self, message: Fault) -> Error {
        Error::Assembly { message, line: self.line, text: self.text.clone() }
    }
}
