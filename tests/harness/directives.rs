//! The comments that say how to treat a test's file.

/// Each line of the form `; NAME: words` or `// NAME: words`, as the name and the words.
pub fn directives(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| {
        let (name, words) = line.strip_prefix("; ").or_else(|| line.strip_prefix("// "))?.split_once(':')?;
        name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'-').then(|| (name, words.trim()))
    })
}

/// The words of all the lines with this name.
pub fn words(text: &str, wanted: &str) -> Vec<String> {
    let lines = directives(text).filter(|(name, _)| *name == wanted);
    lines.flat_map(|(_, words)| words.split_whitespace().map(String::from)).collect()
}
