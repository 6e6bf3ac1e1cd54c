//! The manual's examples are tests. `UPDATE_DOCS=1` rewrites their outputs instead.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{REPOSITORY, Scratch};

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(REPOSITORY).join(folder)).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// Runs each `$` line of a block, in one shell beside a copy of `examples`, and returns the block as it should read.
fn replay(block: &str) -> String {
    let commands = block.lines().filter_map(|line| line.strip_prefix("$ "));
    let script: String =
        commands.map(|line| format!("cat <<'LINE'\n$ {line}\nLINE\n{{ {line}\n}} 2>&1 || true\n")).collect();
    Scratch::new("").sh(&format!("cp -r \"$REPOSITORY/examples\" .; unset EFFECTIVEFS_FROM\n{script}"))
}

#[test]
fn every_console_block_shows_what_its_commands_print() {
    let mut blocks = 0;
    for page in [files("docs", "md"), files("", "md")].concat() {
        let text = fs::read_to_string(&page).unwrap();
        let replayed = |(index, part): (usize, &str)| match part.split_once("```") {
            Some((block, rest)) if index > 0 => {
                blocks += 1;
                format!("{}```{rest}", replay(block))
            }
            _ => part.to_owned(),
        };
        let current = text.split("```console\n").enumerate().map(replayed).collect::<Vec<_>>().join("```console\n");
        match std::env::var_os("UPDATE_DOCS") {
            Some(_) => fs::write(&page, current).unwrap(),
            None => assert!(text == current, "{} is out of date; it should read:\n{current}", page.display()),
        }
    }
    assert!(blocks >= 10);
}

#[test]
fn every_test_that_the_promises_name_exists() {
    let sources: String = Scratch::new("").sh("cd \"$REPOSITORY\"; grep -rh 'fn ' src tests");
    let promises = fs::read_to_string(Path::new(REPOSITORY).join("docs/promises.md")).unwrap();
    let named: Vec<&str> =
        promises.split('`').skip(1).step_by(2).filter_map(|code| Some(code.rsplit_once("::")?.1)).collect();
    assert!(named.len() >= 8);
    named.iter().for_each(|name| assert!(sources.contains(&format!("fn {name}(")), "{name}"));
}

#[test]
fn every_command_has_an_example_in_its_help_and_a_man_page() {
    let scratch = Scratch::new("");
    scratch.run(0, "manpages man");
    let help = scratch.run(0, "--help");
    let commands = help.split("Commands:\n").nth(1).unwrap().lines().map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|command| *command != "help") {
        assert!(
            scratch.run(0, &format!("{command} --help")).contains(&format!("\n  effectivefs {command} ")),
            "{command}"
        );
        assert!(scratch.read(&format!("man/effectivefs-{command}.1")).contains(".TH"));
    }
    assert!(scratch.run(0, "completions bash").contains("--splunk-home"));
}

#[test]
fn every_finding_code_is_in_the_manual_and_has_a_test() {
    let scratch = Scratch::new("");
    let [manual, tests] = ["docs", "tests"].map(|folder| scratch.sh(&format!("grep -rh '' \"$REPOSITORY/{folder}\"")));
    let table = fs::read_to_string(Path::new(REPOSITORY).join("src/model/code.rs")).unwrap();
    let codes: Vec<&str> = table.lines().filter_map(|line| line.split_once(" = \"")?.1.strip_suffix("\",")).collect();
    assert!(codes.len() > 50);
    let undocumented: Vec<_> = codes.iter().filter(|code| !manual.contains(&format!("`{code}`"))).collect();
    let untested: Vec<_> = codes.iter().filter(|code| !tests.contains(**code)).collect();
    assert!(undocumented.is_empty() && untested.is_empty(), "{undocumented:?} lack a page, and {untested:?} a test");
}

#[test]
fn every_link_in_the_manual_leads_to_a_page_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches(['#', ' ']).chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let mut broken = Vec::new();
    for page in [files("docs", "md"), files("", "md")].concat() {
        let text = fs::read_to_string(&page).unwrap();
        let prose = text.split("```").step_by(2).flat_map(|part| part.split('`').step_by(2));
        for link in prose.flat_map(|part| part.split("](").skip(1)).filter_map(|rest| rest.split(')').next()) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = fs::read_to_string(if file.is_empty() { page.clone() } else { page.with_file_name(file) });
            let has_heading = |text: &str| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            if !link.starts_with("https:") && !target.is_ok_and(|text| heading.is_empty() || has_heading(&text)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
