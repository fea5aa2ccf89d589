//! Command lines in the style of LLVM's tools: one dash or two, and `@file` for more arguments.

use std::ffi::OsString;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Parser};

use crate::failure::Failure;

/// How many response files one command line may read. It stops one that names itself.
const MAX_RESPONSE_FILES: usize = 256;

/// Replaces each `@file` by the words in the file. As with LLVM's tools, a name that is no file stays as it is.
pub fn expand_response_files(arguments: impl IntoIterator<Item = OsString>) -> Result<Vec<OsString>, Failure> {
    let mut pending: Vec<OsString> = arguments.into_iter().collect();
    pending.reverse();
    let (mut expanded, mut files_read) = (Vec::new(), 0);
    while let Some(argument) = pending.pop() {
        let Some(path) = argument
            .to_str()
            .and_then(|word| word.strip_prefix('@'))
            .filter(|path| std::fs::exists(path).unwrap_or(false))
        else {
            expanded.push(argument);
            continue;
        };
        files_read += 1;
        if files_read > MAX_RESPONSE_FILES {
            return Err(Failure::new(format!("more than {MAX_RESPONSE_FILES} response files, at '{path}'")));
        }
        let text =
            std::fs::read_to_string(path).map_err(|error| Failure::new(format!("cannot read '{path}': {error}")))?;
        let words = shlex::split(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        let words = words.ok_or_else(|| Failure::new(format!("'{path}' has a quote that is not closed")))?;
        pending.extend(words.into_iter().rev().map(OsString::from));
    }
    Ok(expanded)
}

/// Parses a command line whose first word is the program. None means that help or the version has been printed.
pub fn parse<T: Parser>(arguments: impl IntoIterator<Item = OsString>) -> Result<Option<T>, Failure> {
    let command = T::command().args_override_self(true).mut_args(|argument| match argument.get_action() {
        ArgAction::SetTrue => with_optional_truth(argument),
        _ => argument,
    });
    let takes_next_word = |name: &str| {
        let is_named = |argument: &&Arg| {
            argument.get_long() == Some(name) || argument.get_short().is_some_and(|short| name.chars().eq([short]))
        };
        command.get_arguments().find(is_named).is_some_and(|argument| !argument.is_require_equals_set())
    };
    let (mut words, mut rest) = (Vec::new(), expand_response_files(arguments)?.into_iter());
    words.extend(rest.next());
    while let Some(word) = rest.next() {
        let bytes = word.as_encoded_bytes();
        if bytes == b"--" {
            words.extend([word].into_iter().chain(rest.by_ref()));
            continue;
        }
        let name = word.to_str().filter(|word| word.starts_with('-')).map(|word| word.trim_start_matches('-'));
        let value = name.filter(|name| takes_next_word(name)).and_then(|_| rest.next());
        let mut spelled = match bytes {
            [b'-', b'-', _] | [b'-', b'-', _, b'=', ..] | [b'-', b'-', b'O', b'0'..=b'9'] => {
                word.to_str().map_or(word.clone(), |word| word[1..].into())
            }
            [b'-', b'-' | b'O', ..] | [b'-', _, b'=' | b'0'..=b'9', ..] => word,
            [b'-', _, _, ..] => ["-".into(), word].into_iter().collect(),
            _ => word,
        };
        // Joined like this, a value such as `-neon` is not taken for an option.
        spelled.extend(value.iter().flat_map(|value| ["=".as_ref(), value.as_os_str()]));
        words.push(spelled);
    }
    match command.try_get_matches_from(words).and_then(|mut matches| T::from_arg_matches_mut(&mut matches)) {
        Ok(parsed) => Ok(Some(parsed)),
        Err(error) if error.use_stderr() => Err(Failure::rendered(error.to_string())),
        Err(request) => crate::files::write_standard_output(request.to_string().as_bytes()).map(|()| None),
    }
}

/// Lets a switch be written `-name=false`.
fn with_optional_truth(switch: Arg) -> Arg {
    let switch = switch.action(ArgAction::Set).value_parser(BoolishValueParser::new()).value_name("BOOL");
    let switch = switch.num_args(0..=1).require_equals(true).default_value("false").default_missing_value("true");
    switch.hide_default_value(true).hide_possible_values(true)
}
