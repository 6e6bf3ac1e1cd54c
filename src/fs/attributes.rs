//! Extended attributes: each key's origin, value and explanation, and facts about the view.

use std::ops::ControlFlow;

use bstr::ByteSlice;

use super::inodes::{Content, Inode, ROOT};
use super::{Caller, Failure, Filesystem};
use crate::model::{KeyPath, Syntax, Text, printable, sha256_hex};
use crate::report::explain::Explanation;
use crate::report::{Mask, Report, Terminal, render};
use crate::source::Audience;
use crate::system::View;

/// On the mount's root: how to open the same source, for commands that are given a path inside the mount.
pub const REQUEST_ATTRIBUTE: &str = "user.effective.request";

/// On the mount's root: as much of the status as is known without a look at the source, which may hang.
pub const STATUS_ATTRIBUTE: &str = "user.effective.status";
const KERNEL_LIMIT: usize = 64 << 10;
/// `rsync -X` and `shutil.copy2` fail when they copy more than about one block of attributes onto ext4.
const LISTING_BUDGET: usize = 3 << 10;
const ENTRY_OVERHEAD: usize = 20;
/// A longer key also answers to its short form, which is then the name that is listed.
const LONGEST_PLAIN_KEY: usize = 255 - "user.explain.".len();
const SHORT_FORM: &str = "sha256:";

const ORIGIN: &str = "user.origin.";
const FACTS: [&str; 6] = ["context", "source", "digest", "caveat", "warnings", "files"];

impl Filesystem {
    /// Whether answering may read the source, or walk a whole view.
    pub fn is_slow_attribute(name: &[u8]) -> bool {
        // An input that is asked for by its written name may need the source, to expand that name.
        let may_be_written_name = name.contains(&b'$') || name.contains_str("://.");
        may_be_written_name
            || name.starts_with(b"user.explain.")
            || name.contains_str(SHORT_FORM)
            || name.ends_with(b".digest")
    }

    /// The kernel has checked that the caller may read the file.
    pub fn attribute(&self, caller: &Caller, number: u64, name: &[u8]) -> Result<Vec<u8>, Failure> {
        let (family, rest) = name
            .strip_prefix(b"user.")
            .ok_or(Failure::OtherNamespace)?
            .split_once_str(".")
            .ok_or(Failure::NoSuchAttribute)?;
        let inode = self.inode(number)?;
        let value = match (&inode.content, family) {
            _ if number == ROOT && name == REQUEST_ATTRIBUTE.as_bytes() => return self.request_json(caller),
            _ if number == ROOT && name == STATUS_ATTRIBUTE.as_bytes() => {
                if !self.admits(caller, Audience::NOBODY, None) {
                    return Err(Failure::Denied);
                }
                Some(self.quick_status().to_json())
            }
            (_, b"effective") => self.fact(&inode, &rest.to_str_lossy()).map(String::into_bytes),
            (Content::Failed(_), b"origin" | b"value" | b"explain") => return Err(Failure::BrokenView),
            (Content::File { view: Some(view), is_part, .. }, _) => {
                let path = find_key(view, *is_part, rest).or_else(|| self.key_by_other_name(view, rest));
                path.and_then(|path| self.about_key(view, family, &path)).transpose()?
            }
            _ => None,
        };
        let value = value.ok_or(Failure::NoSuchAttribute)?;
        if value.len() > KERNEL_LIMIT { Err(Failure::AttributeTooLarge) } else { Ok(value) }
    }

    fn key_by_other_name(&self, view: &View, name: &[u8]) -> Option<KeyPath> {
        if !Filesystem::is_slow_attribute(name) {
            return None;
        }
        self.engine.system.explainer().parse_key(&self.engine.source.reader(), view, name).ok()
    }

    fn about_key(&self, view: &View, family: &[u8], path: &[Text]) -> Option<Result<Vec<u8>, Failure>> {
        let node = view.document.root.descend(path)?;
        Some(match family {
            b"origin" => Ok(node.origin.to_string().into_bytes()),
            b"value" if self.engine.system.require_whole(view).is_err() => Err(Failure::BrokenView),
            b"value" => {
                render::find(&view.document.root, path).map(|_| render::bare(node)).map_err(|_| Failure::BrokenView)
            }
            b"explain" => {
                let (mask, mut buffer) =
                    (Mask::of_view(&self.engine, &self.engine.source.reader(), view, false), vec![0; KERNEL_LIMIT]);
                let mut room = &mut buffer[..];
                let written = Explanation::of_key(&*self.engine.system, view, &mask, path)
                    .write_text(&mut Terminal::new(&mut room, false));
                let length = KERNEL_LIMIT - room.len();
                written.map(|()| buffer[..length].to_vec()).map_err(|_| Failure::AttributeTooLarge)
            }
            _ => return None,
        })
    }

    fn fact(&self, inode: &Inode, name: &str) -> Option<String> {
        let lines = |lines: Vec<String>| (!lines.is_empty()).then(|| lines.join("\n"));
        match (name, &inode.content) {
            ("source", _) => Some(self.source_name()),
            ("error", Content::Failed(error)) => Some(printable(&error.to_string()).into_owned()),
            ("digest", Content::File { bytes, .. }) => Some(format!("{SHORT_FORM}{}", sha256_hex(bytes))),
            (_, Content::File { view: Some(View { context, caveat, document, .. }), .. }) => match name {
                "context" => Some(context.clone()),
                "caveat" => caveat.clone(),
                "files" => lines(
                    document
                        .layers
                        .iter()
                        .filter(|layer| layer.contributes)
                        .map(|layer| layer.file.to_string())
                        .collect(),
                ),
                "warnings" => lines(
                    document.notable_warnings().map(|warning| printable(&warning.to_string()).into_owned()).collect(),
                ),
                "help" => {
                    let key = if document.syntax == Syntax::Conf { "[STANZA]KEY" } else { "KEY" };
                    Some(format!(
                        "too many keys to list: ask for user.origin.{key} by name, or run getfattr -d on the files in NAME.d/"
                    ))
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn source_name(&self) -> String {
        let typed = &self.engine.request.source;
        if typed.starts_with("git:") { typed.clone() } else { self.engine.source.root.to_string_lossy().into_owned() }
    }

    /// Values from the command line may be secrets, so a request that has any is for the owner alone.
    fn request_json(&self, caller: &Caller) -> Result<Vec<u8>, Failure> {
        if self.engine.request.has_given_values() && !self.admits(caller, Audience::NOBODY, None) {
            return Err(Failure::Denied);
        }
        serde_json::to_vec(&self.engine.request).map_err(|_| Failure::BrokenView)
    }

    /// Each name, followed by a NUL. The kernel checks nothing here, and names are the keys themselves.
    pub fn attribute_names(&self, caller: &Caller, number: u64) -> Result<Vec<u8>, Failure> {
        let inode = self.inode(number)?;
        let folder = self.inode(inode.parent).ok();
        let (view, is_part) = match &inode.content {
            _ if !self.admits(caller, inode.access.audience, folder.as_deref()) => return Ok(Vec::new()),
            Content::Failed(_) => return Ok(b"user.effective.error\0".to_vec()),
            Content::File { view: Some(view), is_part, .. } => (view, *is_part),
            _ => return Ok(Vec::new()),
        };
        let cost = |name: &[u8], value_size: usize| {
            if is_part { name.len() + 1 } else { name.len() + value_size + ENTRY_OVERHEAD }
        };
        let mut listing = Listing { names: Vec::new(), room: if is_part { KERNEL_LIMIT } else { LISTING_BUDGET } };
        let add_fact = |listing: &mut Listing, fact: &str| {
            let size = if fact == "digest" {
                Some(SHORT_FORM.len() + 64)
            } else {
                self.fact(&inode, fact).map(|value| value.len())
            };
            let name = format!("user.effective.{fact}");
            size.filter(|size| *size < LISTING_BUDGET / 2)
                .map(|size| listing.add(name.as_bytes(), cost(name.as_bytes(), size)));
        };
        FACTS[..4].iter().for_each(|fact| add_fact(&mut listing, fact));
        let mut with_origins = listing.clone();
        let fits = view.document.each_leaf(|path, node| {
            let name = [ORIGIN.as_bytes(), &listed_form(view.document.syntax.spell_exactly(path))].concat();
            if with_origins.add(&name, cost(&name, node.origin.to_string().len())) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        if fits.is_continue() || is_part {
            listing = with_origins;
        } else {
            add_fact(&mut listing, "help");
        }
        FACTS[4..].iter().for_each(|fact| add_fact(&mut listing, fact));
        Ok(listing.names)
    }
}

#[derive(Clone)]
struct Listing {
    names: Vec<u8>,
    room: usize,
}

impl Listing {
    fn add(&mut self, name: &[u8], cost: usize) -> bool {
        let Some(room) = self.room.checked_sub(cost) else { return false };
        self.room = room;
        self.names.extend(name.iter().chain(b"\0"));
        true
    }
}

fn listed_form(key: Text) -> Text {
    if key.len() > LONGEST_PLAIN_KEY || key.contains(&0) {
        format!("{SHORT_FORM}{}", sha256_hex(&key)).into()
    } else {
        key
    }
}

fn find_key(view: &View, is_part: bool, name: &[u8]) -> Option<KeyPath> {
    let (root, syntax) = (&view.document.root, view.document.syntax);
    let exists = |path: &KeyPath| root.descend(path).is_some();
    let in_full = syntax.parse_key(name, root).ok().filter(exists);
    // In a stanza's own file, the stanza may be left out.
    let in_part = || Some([root.children().next().filter(|_| is_part)?.0, name.into()].into()).filter(exists);
    let by_hash = || {
        let is_wanted = |path: &[Text]| *listed_form(syntax.spell_exactly(path)) == *name;
        let search =
            |path: &[Text], _: &_| match (1..=path.len()).map(|depth| &path[..depth]).find(|path| is_wanted(path)) {
                Some(found) => ControlFlow::Break(found.into()),
                None => ControlFlow::Continue(()),
            };
        name.starts_with(SHORT_FORM.as_bytes()).then(|| view.document.each_leaf(search).break_value())?
    };
    in_full.or_else(in_part).or_else(by_hash)
}
