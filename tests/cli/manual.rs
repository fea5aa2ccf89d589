//! Every command of Sieve's in the manual must work.

use crate::Scratch;
use crate::support::repository;

#[test]
fn the_commands_in_the_manual_run() {
    let scratch = Scratch::new();
    scratch.run(&format!("cp -r {} .", repository().join("examples").display()));
    let folders = [repository().to_owned(), repository().join("docs")];
    let pages = folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|suffix| suffix == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        for line in blocks.flat_map(str::lines).filter(|line| line.starts_with("sieve-")) {
            scratch.run(&format!("sh -ec {}", shlex::try_quote(line).unwrap()));
            count += 1;
        }
    }
    assert!(count > 0);
}
