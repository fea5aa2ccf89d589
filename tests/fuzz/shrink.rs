//! Makes a failing function smaller.
//!
//! Each round tries many small changes as one batch, and then as many as it can of those that kept the fault.

use std::collections::HashSet;

use crate::check::{Case, Checker};
use crate::generate::{Function, Line};

const MAX_ROUNDS: usize = 12;
const MAX_TRIALS: usize = 24;

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '%').filter(|word| word.starts_with("%v"))
}

/// Keeps the lines that define nothing, and those that they need.
fn without_dead_lines(mut function: Function) -> Function {
    let definition = |line: &Line| names(&line.text).next().filter(|_| line.text.starts_with('%')).map(String::from);
    let (mut needed, mut count) = (HashSet::<String>::new(), usize::MAX);
    while needed.len() != count {
        count = needed.len();
        for line in function.lines.iter().rev() {
            if definition(line).is_none_or(|name| needed.contains(&name)) {
                needed.extend(names(&line.text).map(String::from));
            }
        }
    }
    function.lines.retain(|line| definition(line).is_none_or(|name| needed.contains(&name)));
    function
}

/// Drops each store among these lines, and makes each definition a plain load.
fn simplified(function: &Function, chosen: &[usize]) -> Function {
    let mut function = function.clone();
    for &index in chosen {
        let line = &mut function.lines[index];
        line.text = line.result.as_ref().map_or(String::new(), |result| {
            let (name, ty, stored) = (&result.name, result.ty, result.ty.stored());
            let load = format!(
                "getelementptr i64, ptr %in, i32 {}\n  {name}.0 = load {stored}, ptr {name}.1, align 8",
                index % 100
            );
            let cast = if ty.is_float {
                "sitofp"
            } else if ty == stored {
                "bitcast"
            } else {
                "trunc"
            };
            format!("{name}.1 = {load}\n  {name} = {cast} {stored} {name}.0 to {ty}")
        });
    }
    function.lines.retain(|line| !line.text.is_empty());
    without_dead_lines(function)
}

pub fn shrink(checker: &Checker, mut case: Case, level: &str, fault: &str) -> Case {
    let kind = |fault: &str| fault.split(|letter: char| letter.is_ascii_digit()).next().map(String::from);
    // The changes that keep the fault, each with its result.
    let keeping = |function: &Function, changes: Vec<Vec<usize>>| {
        let (changes, cases): (Vec<_>, Vec<_>) = changes
            .into_iter()
            .filter_map(|change| checker.case(simplified(function, &change)).ok().map(|case| (change, case)))
            .unzip();
        let faults = checker.faults(&cases, level).into_iter().filter(|(_, own)| kind(own) == kind(fault));
        faults.map(|(index, _)| (changes[index].clone(), cases[index].clone())).collect::<Vec<_>>()
    };
    let is_store = |line: &Line| line.text.starts_with("store") || line.text.starts_with("call void");
    let stores: Vec<usize> =
        (0..case.function.lines.len()).filter(|&index| is_store(&case.function.lines[index])).collect();
    let all_but_one =
        stores.iter().take(MAX_TRIALS).map(|kept| stores.iter().copied().filter(|index| index != kept).collect());
    let smallest = |found: Vec<(Vec<usize>, Case)>| {
        found.into_iter().map(|(_, case)| case).min_by_key(|case| case.function.lines.len())
    };
    case = smallest(keeping(&case.function, all_but_one.collect())).unwrap_or(case);

    let mut tried: HashSet<String> = HashSet::new();
    for _ in 0..MAX_ROUNDS {
        let is_open = |line: &Line| {
            (is_store(line) || line.result.is_some())
                && !line.text.contains(" = phi ")
                && !line.text.contains('\n')
                && !tried.contains(&line.text)
        };
        let lines = &case.function.lines;
        let open: Vec<usize> =
            (0..lines.len()).rev().filter(|&index| is_open(&lines[index])).take(MAX_TRIALS).collect();
        if open.is_empty() {
            break;
        }
        let good: Vec<usize> = keeping(&case.function, open.iter().map(|&index| vec![index]).collect())
            .into_iter()
            .map(|(change, _)| change[0])
            .collect();
        tried.extend(open.iter().filter(|index| !good.contains(index)).map(|&index| lines[index].text.clone()));
        let prefixes = (1..=good.len())
            .filter(|&count| count.is_power_of_two() || count == good.len())
            .map(|count| good[..count].to_vec());
        case = keeping(&case.function, prefixes.collect()).pop().map_or(case, |(_, smaller)| smaller);
    }
    case
}
