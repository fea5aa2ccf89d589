//! Unrolls `for` loops and substitutes their variables, leaving lines of plain words.

use std::collections::HashMap;

use crate::{Result, words};

pub struct Line {
    /// `file:line`.
    pub place: String,
    pub words: Vec<String>,
    /// The words of the `with` in force.
    pub with: Vec<String>,
}

/// Variables, and the tuples of values that they take together.
#[derive(Clone)]
struct Set {
    variables: Vec<String>,
    tuples: Vec<Vec<String>>,
}

#[derive(Default)]
struct Expander {
    sets: HashMap<String, Set>,
    bound: Vec<(String, String)>,
    out: Vec<Line>,
}

pub fn expand(files: &[(String, String)]) -> Result<Vec<Line>> {
    let mut expander = Expander::default();
    let mut bodies = Vec::new();
    for (name, text) in files {
        let (sets, body): (Vec<_>, Vec<_>) = read(name, text)?.into_iter().partition(|line| line.words[0] == "set");
        for line in sets {
            expander.define(&line.words[1..]).map_err(|error| format!("{}: {error}", line.place))?;
        }
        bodies.push(body);
    }
    bodies.iter().try_for_each(|body| expander.block(body, Vec::new()))?;
    Ok(expander.out)
}

/// A line goes on after a last word of `\`, `|` or `=`, and before a first word of `|`.
fn read(name: &str, text: &str) -> Result<Vec<Line>> {
    let mut lines: Vec<Line> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let place = format!("{name}:{}", index + 1);
        let words = words::split(line).map_err(|error| format!("{place}: {error}"))?;
        let Some(first) = words.first() else { continue };
        match lines.last_mut() {
            Some(last) if first == "|" || matches!(last.words[last.words.len() - 1].as_str(), "\\" | "|" | "=") => {
                last.words.pop_if(|word| word == "\\");
                last.words.extend(words);
            }
            _ => lines.push(Line { place, words, with: Vec::new() }),
        }
    }
    Ok(lines)
}

impl Expander {
    fn define(&mut self, words: &[String]) -> Result<()> {
        let (name, rest) = words.split_first().ok_or("a set needs a name")?;
        match self.sets.insert(name.clone(), literal_set(rest)?) {
            Some(_) => Err(format!("the set {name} is declared twice")),
            None => Ok(()),
        }
    }

    fn block(&mut self, mut lines: &[Line], mut with: Vec<String>) -> Result<()> {
        while let Some((line, rest)) = lines.split_first() {
            let at = |error| format!("{}: {error}", line.place);
            let words = line.words.iter().map(|word| self.substitute(word)).collect::<Result<Vec<_>>>().map_err(at)?;
            lines = rest;
            match words[0].as_str() {
                "with" => with = words[1..].to_vec(),
                "for" | "if" => {
                    let length = body_length(line, rest).map_err(at)?;
                    let header = &words[1..words.len() - 1];
                    let sets = if words[0] == "if" { condition(header) } else { self.header(header) }.map_err(at)?;
                    self.unroll(&sets, &rest[..length], &with)?;
                    lines = &rest[length + 1..];
                }
                "}" => return Err(at("nothing is open".into())),
                _ => self.out.push(Line { place: line.place.clone(), words, with: with.clone() }),
            }
        }
        Ok(())
    }

    fn unroll(&mut self, sets: &[Set], body: &[Line], with: &[String]) -> Result<()> {
        let Some((set, inner)) = sets.split_first() else { return self.block(body, with.to_vec()) };
        for tuple in &set.tuples {
            let outer = self.bound.len();
            self.bound.extend(set.variables.iter().cloned().zip(tuple.iter().cloned()));
            self.unroll(inner, body, with)?;
            self.bound.truncate(outer);
        }
        Ok(())
    }

    fn header(&self, words: &[String]) -> Result<Vec<Set>> {
        let sets = words.split(|word| word == "*");
        sets.map(|words| if words.iter().any(|word| word == "=") { literal_set(words) } else { self.subset(words) })
            .collect()
    }

    /// A declared set, or those of its tuples whose first values are listed after its name.
    fn subset(&self, words: &[String]) -> Result<Set> {
        let (name, keys) = words.split_first().ok_or("a loop needs a set")?;
        let set = self.sets.get(name).ok_or_else(|| format!("there is no set {name}"))?;
        if keys.is_empty() {
            return Ok(set.clone());
        }
        let pick = |key: &String| {
            set.tuples.iter().find(|tuple| tuple[0] == *key).cloned().ok_or_else(|| format!("{name} has no {key}"))
        };
        Ok(Set { variables: set.variables.clone(), tuples: keys.iter().map(pick).collect::<Result<_>>()? })
    }

    fn value(&self, name: &str) -> Result<&str> {
        let binding = self.bound.iter().rfind(|binding| binding.0 == name);
        binding.map(|binding| binding.1.as_str()).ok_or_else(|| format!("there is no variable `{name}`"))
    }

    fn substitute(&self, mut word: &str) -> Result<String> {
        let mut out = String::with_capacity(word.len());
        while let Some((before, after)) = word.split_once('$') {
            out.push_str(before);
            if let Some(inner) = after.strip_prefix('(') {
                let (expression, rest) = inner.split_once(')').ok_or("`$(` is not closed")?;
                let (expression, width) = expression.split_once(':').unwrap_or((expression, ""));
                let value = words::evaluate(expression, &|name| words::number(self.value(name)?))?;
                out += &match width.parse::<usize>() {
                    Ok(width) => format!("{:0width$b}", value & ((1 << width) - 1)),
                    Err(_) => value.to_string(),
                };
                word = rest;
                continue;
            }
            let (name, rest) = match after.strip_prefix('{') {
                Some(inner) => inner.split_once('}').ok_or("`${` is not closed")?,
                None => words::identifier(after),
            };
            match self.value(name) {
                Ok(value) => out.push_str(value),
                Err(error) => out += &self.value(&name.to_lowercase()).map_err(|_| error)?.to_uppercase(),
            }
            word = rest;
        }
        Ok(out + word)
    }
}

fn literal_set(words: &[String]) -> Result<Set> {
    let equals = words.iter().position(|word| word == "=").ok_or("a set needs `=`")?;
    let variables = words[..equals].to_vec();
    let tuples = words[equals + 1..].split(|word| word == "|").filter(|tuple| !tuple.is_empty());
    let tuples: Vec<_> = tuples.map(<[String]>::to_vec).collect();
    match tuples.iter().find(|tuple| tuple.len() != variables.len()) {
        Some(tuple) => Err(format!("`{}` should have {} values", tuple.join(" "), variables.len())),
        None => Ok(Set { variables, tuples }),
    }
}

/// A set without variables that has one tuple if the condition holds, and none otherwise.
fn condition(words: &[String]) -> Result<Vec<Set>> {
    let holds = match words {
        [value, test, options @ ..] if test == "in" => options.contains(value),
        [value, test, options @ ..] if test == "not" => !options.contains(value),
        _ => return Err("expected `if VALUE in WORDS {` or `if VALUE not WORDS {`".into()),
    };
    Ok(vec![Set { variables: Vec::new(), tuples: vec![Vec::new(); holds.into()] }])
}

fn body_length(header: &Line, lines: &[Line]) -> Result<usize> {
    let opens = |line: &Line| line.words.last().is_some_and(|word| word == "{");
    if !opens(header) {
        return Err("the line should end with `{`".into());
    }
    let mut depth = 1;
    let closing = lines.iter().position(|line| {
        depth += i32::from(opens(line)) - i32::from(line.words[0] == "}");
        depth == 0
    });
    closing.ok_or_else(|| "`{` is not closed".into())
}
