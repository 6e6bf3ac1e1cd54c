//! Where the tree lived on its own host. That shows in the names of inputs, and in btool's paths.

use bstr::ByteSlice;

use super::layout::Layout;
use super::owner::Owner;
use crate::model::{Result, Text};
use crate::source::{Reader, Source};

const WINDOWS_HOME: &str = r"C:\Program Files\Splunk";
const LINUX_HOME: &str = "/opt/splunk";

#[derive(Clone)]
pub enum Home {
    Given(String),
    Symbolic,
    /// A folder on this machine, or `None` for an archive.
    Found(Option<std::path::PathBuf>),
}

pub struct Paths {
    home: String,
    etc: String,
    pub is_windows: bool,
    separator: &'static str,
}

impl Home {
    pub fn new(source: &Source, given: Option<&str>, is_compared: bool) -> Home {
        match given {
            Some(home) => Home::Given(home.trim_end_matches(['/', '\\']).to_owned()),
            // So that two copies of one tree are equal.
            None if is_compared => Home::Symbolic,
            None if source.is_archive() => Home::Found(None),
            None => Home::Found(Some(source.root.clone())),
        }
    }

    pub fn paths(&self, reader: &Reader, layout: &Layout) -> Result<Paths> {
        // What is pushed will not run where the source lies.
        let home = if layout.parts.is_elsewhere && matches!(self, Home::Found(_)) { &Home::Symbolic } else { self };
        let says_windows = || -> Result<bool> {
            if layout.parts.is_windows {
                return Ok(true);
            }
            let Some(version) = &layout.parts.version_file else { return Ok(false) };
            Ok(reader.read_text(version)?.is_some_and(|text| text.contains_str("PLATFORM=Windows")))
        };
        let under = |home: &str, is_windows| {
            let separator = if is_windows { "\\" } else { "/" };
            Paths { home: home.to_owned(), etc: [home, separator, "etc"].concat(), is_windows, separator }
        };
        Ok(match home {
            Home::Given(home) => under(home, matches!(home.as_bytes(), [_, b':', ..] | [b'\\', b'\\', ..])),
            Home::Symbolic => under("$SPLUNK_HOME", says_windows()?),
            Home::Found(_) if says_windows()? => under(WINDOWS_HOME, true),
            Home::Found(None) => under(LINUX_HOME, false),
            Home::Found(Some(etc)) => {
                let home = etc.parent().unwrap_or(etc).to_string_lossy();
                Paths { etc: etc.to_string_lossy().into_owned(), ..under(home.trim_end_matches('/'), false) }
            }
        })
    }
}

/// Whether an input may have another name once Splunk has read it.
pub fn may_expand(name: &[u8]) -> bool {
    name.contains(&b'$') || name.starts_with(b"script://.")
}

impl Paths {
    pub fn absolute(&self, path: &str) -> String {
        [&self.etc, self.separator, &path.replace('/', self.separator)].concat()
    }

    /// The name that an input has once Splunk has read it from a file of `owner`.
    pub fn expand_input(&self, name: &Text, owner: &Owner) -> Text {
        if let Some([b'/' | b'\\', script @ ..]) = name.strip_prefix(b"script://.") {
            return [b"script://", self.absolute(&owner.installed_at).as_bytes(), self.separator.as_bytes(), script]
                .concat()
                .into();
        }
        if !name.contains(&b'$') {
            return name.clone();
        }
        let mut expanded = name.to_vec();
        for (variable, path) in [("$SPLUNK_HOME", &self.home), ("$SPLUNK_ETC", &self.etc)] {
            expanded =
                expanded.replace(format!("{variable}/"), [path, self.separator].concat()).replace(variable, path);
        }
        expanded.into()
    }
}
