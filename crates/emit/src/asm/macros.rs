//! Macros, repetition and conditions: the directives that govern other statements.

use super::statements::{self, Statement, arguments, is_name_letter, split_name, unquoted};
use super::{Assembler, Fault};
use crate::Error;

#[derive(Clone)]
pub struct Macro {
    parameters: Vec<Parameter>,
    body: Vec<Statement>,
}

#[derive(Clone)]
struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_the_rest: bool,
}

fn first_word(statement: &Statement) -> (String, &str) {
    let (word, rest) = split_name(&statement.text);
    (word.to_ascii_lowercase(), rest)
}

/// The directive that ends the block which `word` opens.
fn closer(word: &str) -> Option<&'static str> {
    match word {
        ".macro" => Some(".endm"),
        ".rept" | ".rep" | ".irp" | ".irpc" => Some(".endr"),
        _ => word.starts_with(".if").then_some(".endif"),
    }
}

/// Takes the statements up to the next of `ends` that belongs to the block, and returns them with that statement.
fn take_block<'a>(rest: &mut &'a [Statement], close: &str, ends: &[&str]) -> Option<(&'a [Statement], &'a Statement)> {
    let mut depth = 0;
    let end = rest.iter().position(|statement| {
        let word = first_word(statement).0.replace(".endmacro", ".endm");
        let is_end = depth == 0 && (word == close || ends.contains(&&*word));
        depth += i32::from(closer(&word) == Some(close)) - i32::from(word == close);
        is_end
    })?;
    rest.split_off(..end).zip(rest.split_off_first())
}

/// A macro's arguments may be separated by spaces too, as long as no operator stands between them.
fn macro_arguments(text: &str) -> Vec<&str> {
    let is_plain = |word: &str| word.split(['=', ':']).all(|part| !part.is_empty() && part.chars().all(is_name_letter));
    let split = |argument| match str::split_whitespace(argument).collect::<Vec<_>>() {
        words if !words.is_empty() && words.iter().all(|word| is_plain(word)) => words,
        _ => vec![argument],
    };
    arguments(text).into_iter().flat_map(split).collect()
}

impl Assembler<'_> {
    /// Carries out `statement` with the block that follows it in `rest`, if it is one that governs others.
    pub(super) fn control(
        &mut self,
        statement: &Statement,
        rest: &mut &[Statement],
        depth: u32,
    ) -> Result<bool, Error> {
        let (word, text) = first_word(statement);
        let failed = |fault| statement.error(fault);
        if text == ":" {
            return Ok(false);
        }
        if let Some(Macro { parameters, body }) = self.state.definitions.macros.get(&word).cloned() {
            let values = bind(&parameters, text).map_err(failed)?;
            let names = parameters.iter().map(|parameter| &*parameter.name);
            self.expand(statement, &body, &names.zip(values.iter().map(String::as_str)).collect::<Vec<_>>(), depth)?;
            return Ok(true);
        }
        let Some(close) = closer(&word) else { return Ok(false) };
        if close == ".endif" {
            return self.conditional(statement, rest, depth).map(|()| true);
        }
        let (body, _) = take_block(rest, close, &[]).ok_or_else(|| failed(format!("no {close} follows")))?;
        let (name, list) = split_name(text);
        let list = list.strip_prefix(',').unwrap_or(list).trim_start();
        match &*word {
            ".macro" => {
                let parameters = macro_arguments(list).into_iter().map(parameter).collect();
                self.state
                    .definitions
                    .macros
                    .insert(name.to_ascii_lowercase(), Macro { parameters, body: body.into() });
            }
            ".irp" => macro_arguments(list)
                .into_iter()
                .try_for_each(|value| self.expand(statement, body, &[(name, value)], depth))?,
            ".irpc" => unquoted(list)
                .chars()
                .try_for_each(|letter| self.expand(statement, body, &[(name, &letter.to_string())], depth))?,
            _ => {
                let count = usize::try_from(self.constant(text).map_err(failed)?)
                    .map_err(|_| failed("the count is negative".into()))?;
                self.charge(statement, count, depth)?;
                (0..count).try_for_each(|_| self.run(body, depth + 1))?;
            }
        }
        Ok(true)
    }

    pub(super) fn forget_macro(&mut self, name: &str) -> Result<(), Fault> {
        self.state
            .definitions
            .macros
            .remove(&name.to_ascii_lowercase())
            .map(drop)
            .ok_or_else(|| format!("'{name}' is not a macro"))
    }

    fn conditional(&mut self, first: &Statement, rest: &mut &[Statement], depth: u32) -> Result<(), Error> {
        let (mut head, mut chosen) = (first, None);
        while first_word(head).0 != ".endif" {
            let (body, next) = take_block(rest, ".endif", &[".else", ".elseif"])
                .ok_or_else(|| first.error("no .endif follows".into()))?;
            self.charge(head, body.len(), depth)?;
            if chosen.is_none() && self.holds(head).map_err(|fault| head.error(fault))? {
                chosen = Some(body);
            }
            head = next;
        }
        self.run(chosen.unwrap_or_default(), depth + 1)
    }

    fn holds(&mut self, condition: &Statement) -> Result<bool, Fault> {
        let (word, text) = first_word(condition);
        let are_same =
            || text.split_once(',').map(|(one, other)| one.trim() == other.trim()).ok_or("expected two strings");
        let state = &self.state;
        let is_defined = || {
            state.definitions.constants.contains_key(text)
                || state.symbols.get(text).is_some_and(|symbol| state.places.contains_key(symbol))
        };
        Ok(match &*word {
            ".else" => true,
            ".ifdef" => is_defined(),
            ".ifndef" | ".ifnotdef" => !is_defined(),
            ".ifb" => text.is_empty(),
            ".ifnb" => !text.is_empty(),
            ".ifc" | ".ifeqs" => are_same()?,
            ".ifnc" | ".ifnes" => !are_same()?,
            ".if" | ".ifne" | ".elseif" => self.constant(text)? != 0,
            ".ifeq" => self.constant(text)? == 0,
            ".ifgt" => self.constant(text)? > 0,
            ".ifge" => self.constant(text)? >= 0,
            ".iflt" => self.constant(text)? < 0,
            ".ifle" => self.constant(text)? <= 0,
            _ => return Err("unknown directive".into()),
        })
    }

    /// Runs `body` with each `\name` replaced by its value.
    fn expand(
        &mut self,
        call: &Statement,
        body: &[Statement],
        values: &[(&str, &str)],
        depth: u32,
    ) -> Result<(), Error> {
        let (count, mut expanded) = (self.state.expansions.to_string(), Vec::new());
        self.state.expansions += 1;
        for statement in body {
            let mut parts = statement.text.split('\\');
            let mut text = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let end = part.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(part.len());
                let named =
                    values.iter().find(|(name, _)| *name == &part[..end]).map(|&(_, value)| (value, &part[end..]));
                let special = part
                    .strip_prefix("()")
                    .map(|rest| ("", rest))
                    .or(part.strip_prefix('@').map(|rest| (&*count, rest)));
                let (value, rest) = named.or(special).unwrap_or(("\\", part));
                self.charge(call, value.len(), depth)?;
                text.extend([value, rest]);
            }
            let own = statements::split(&text, self.unit.conventions.dialect.comment);
            expanded.extend(own.into_iter().map(|own| Statement { line: statement.line, ..own }));
        }
        self.run(&expanded, depth + 1)
    }
}

fn parameter(text: &str) -> Parameter {
    let (head, default) = text.split_once('=').unwrap_or((text, ""));
    let (name, qualifier) = head.trim().split_once(':').unwrap_or((head.trim(), ""));
    Parameter {
        name: name.into(),
        default: default.trim().into(),
        is_required: qualifier == "req",
        takes_the_rest: qualifier == "vararg",
    }
}

/// The value of each parameter.
fn bind(parameters: &[Parameter], text: &str) -> Result<Vec<String>, Fault> {
    let (mut values, given) = (vec![String::new(); parameters.len()], macro_arguments(text));
    for (position, argument) in given.iter().enumerate() {
        let by_name = argument
            .split_once('=')
            .and_then(|(name, value)| Some((parameters.iter().position(|own| own.name == name.trim())?, value)));
        let (index, value) = by_name.unwrap_or((position, argument));
        if parameters.get(index).ok_or("too many arguments for the macro")?.takes_the_rest {
            values[index] = given[position..].join(", ");
            break;
        }
        values[index] = unquoted(value.trim());
    }
    for (value, parameter) in values.iter_mut().zip(parameters).filter(|(value, _)| value.is_empty()) {
        if parameter.is_required {
            return Err(format!("the macro's parameter '{}' has no value", parameter.name));
        }
        value.clone_from(&parameter.default);
    }
    Ok(values)
}
