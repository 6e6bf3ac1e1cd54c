//! INI inventories.

use crate::model::SourcePath;
use bstr::ByteSlice;
use indexmap::IndexMap;

use super::inventory::Inventory;
use super::words::{self, ShellLine};
use crate::format::{duplicate_key, python};
use crate::model::{Code, Diagnostic, Entries, Error, Node, Origin, Result, Value};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Hosts,
    Children,
    Vars,
}

struct Parser<'a> {
    inventory: &'a mut Inventory,
    group: usize,
    section: Section,
    /// The `[group:vars]` being read.
    vars: Entries,
    /// Groups that were named, but have no section of their own yet.
    undeclared: IndexMap<usize, Origin>,
}

pub fn read(path: &SourcePath, bytes: &[u8], inventory: &mut Inventory) -> Result<()> {
    if encoding_rs::Encoding::for_bom(bytes).is_some() {
        let cause = "Ansible takes the byte order mark at the start of an INI inventory for part of a host's name; save the file as UTF-8 without one";
        return Err(Error::invalid(&Origin::new(path.clone(), 1), cause));
    }
    let group = inventory.add_group("ungrouped");
    let mut parser =
        Parser { inventory, group, section: Section::Hosts, vars: Entries::default(), undeclared: IndexMap::new() };
    for (line, number) in bytes.lines().flat_map(|line| line.split_str("\r")).zip(1..) {
        let origin = Origin::new(path.clone(), number);
        if !matches!(line.trim_ascii_start().first(), None | Some(b'#' | b';')) {
            parser
                .line(line.to_str().map_err(|_| Error::invalid(&origin, "the line is not UTF-8"))?.trim(), &origin)?;
        }
    }
    parser.close_vars()?;
    parser.undeclared.first().map_or(Ok(()), |(group, origin)| {
        Err(Error::invalid(
            origin,
            format!(
                "the group {} is named here, but has no section of hosts or children",
                parser.inventory.group_name(*group)
            ),
        ))
    })
}

/// A group's name, with an optional comment after it.
fn group_name(text: &str) -> Option<&str> {
    let (name, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    if !name.is_empty() && !name.contains([':', ']']) && is_blank(rest) { Some(name) } else { None }
}

fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty() || text.trim_start().starts_with('#')
}

impl Parser<'_> {
    fn line(&mut self, line: &str, origin: &Origin) -> Result<()> {
        let header = line
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'))
            .filter(|(title, rest)| is_blank(rest) && !title.contains(char::is_whitespace));
        if let Some((name, kind)) = header
            .map(|(title, _)| title.split_once(':').unwrap_or((title, "hosts")))
            .filter(|(name, _)| !name.is_empty())
        {
            return self.header(name, kind, origin);
        }
        match self.section {
            _ if line.is_empty() => Ok(()),
            _ if line.starts_with('[') && line.ends_with(']') => {
                Err(Error::invalid(origin, "a section's header can't hold spaces"))
            }
            Section::Hosts => self.hosts(line, origin),
            Section::Children => {
                let child = self.mention(
                    group_name(line).ok_or_else(|| Error::invalid(origin, "this is not a group's name"))?,
                    origin,
                );
                self.inventory.add_child(self.group, child, origin);
                Ok(())
            }
            Section::Vars => {
                let (name, value) =
                    line.split_once('=').ok_or_else(|| Error::invalid(origin, "the line is not name=value"))?;
                if let Some(earlier) = self.vars.get(&crate::model::Key::from(name.trim())) {
                    self.inventory.warnings.push(duplicate_key(&name.trim().into(), &earlier.origin, origin));
                    self.close_vars()?;
                }
                let value = self.value(name.trim(), value.trim(), origin);
                self.vars.insert(name.trim().into(), value);
                Ok(())
            }
        }
    }

    fn header(&mut self, name: &str, kind: &str, origin: &Origin) -> Result<()> {
        self.close_vars()?;
        self.section = match kind {
            "hosts" => Section::Hosts,
            "children" => Section::Children,
            "vars" => Section::Vars,
            _ => return Err(Error::invalid(origin, format!("a section can be :vars or :children, but not :{kind}"))),
        };
        self.group = self.mention(&self.inventory.valid_name(name), origin);
        if self.section != Section::Vars {
            self.undeclared.swap_remove(&self.group);
        }
        Ok(())
    }

    fn mention(&mut self, name: &str, origin: &Origin) -> usize {
        let is_new = !self.inventory.groups.contains_key(name);
        let group = self.inventory.add_group(name);
        if is_new {
            self.undeclared.insert(group, origin.clone());
        }
        group
    }

    fn close_vars(&mut self) -> Result<()> {
        let Some(origin) = self.vars.values().next().map(|node| node.origin.clone()) else { return Ok(()) };
        self.inventory.set_vars(self.group, Node::new(Value::Map(std::mem::take(&mut self.vars).into()), origin))
    }

    fn hosts(&mut self, line: &str, origin: &Origin) -> Result<()> {
        let ShellLine { words, comment, cuts_a_word } =
            words::split_like_a_shell(line).ok_or_else(|| Error::invalid(origin, "a quote is never closed"))?;
        let Some(pattern) = words.first().filter(|word| !word.is_empty() && !word.ends_with(':') && *word != "---")
        else {
            return Err(Error::invalid(origin, "this is not a host; if the file is YAML, end its name in .yml"));
        };
        let mut vars = Entries::default();
        for word in &words[1..] {
            let (name, value) = word
                .split_once('=')
                .ok_or_else(|| Error::invalid(origin, "after a host, every word must be name=value"))?;
            vars.insert(name.into(), self.value(name, value, origin));
        }
        if cuts_a_word {
            let message = "on a host line, a # starts a comment even inside a value, so the rest of the line is lost";
            let fix = "put the value in quotes";
            self.inventory.findings.push(Diagnostic::warning(Code::InlineComment, origin.clone(), message, fix));
        }
        for (name, _) in comment.split_whitespace().filter_map(|word| word.split_once('=')) {
            self.inventory.commented_out.push((name.to_owned(), origin.clone()));
        }
        self.inventory.add_hosts(pattern, self.group, vars, origin)
    }

    fn value(&mut self, name: &str, text: &str, origin: &Origin) -> Node {
        let node = python::value(text, origin);
        let (how, fix) = match &node.value {
            // Ansible converts its own settings to the type that each needs.
            _ if name.starts_with("ansible_") => return node,
            Value::String(_) if ["false", "no", "off"].contains(&&*text.to_ascii_lowercase()) => {
                ("text, which a condition takes for true unless it has | bool", "write False, the Python word")
            }
            Value::Float(number) if text.ends_with('0') && number.to_string() != text && !text.ends_with(".0") => {
                ("a number, which drops the last zero", "if it is text, quote it, and on a host line twice: \"'1.10'\"")
            }
            _ => return node,
        };
        let message = format!("{name} is read as {how}");
        self.inventory.findings.push(Diagnostic::warning(Code::IniTrap, origin.clone(), message, fix));
        node
    }
}
