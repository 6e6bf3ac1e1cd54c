//! Everything that is made from documents: renderings, explanations, comparisons and findings. Each is written once,
//! for all systems. A report is plain data that serialises to its JSON. It writes its text once, and its page and its
//! Markdown are made from that.

pub mod check;

pub mod diff;
pub mod drift;
pub mod everywhere;
mod excerpt;
pub mod explain;
pub mod export;
mod files;
pub mod find;
mod html;
mod markdown;
mod mask;
mod outline;
mod pattern;
pub mod props;
pub mod render;
mod shown;
pub mod table;
mod text;
pub mod trace;
pub mod watch;

use std::io::Write;

pub use files::written::document as written_file;
pub use html::write_html;
pub use markdown::write_markdown;
pub use mask::{KeyMask, Mask};
pub use shown::Shown;
pub use text::{Terminal, count, some_of};

use crate::model::Result;

/// Hears how many of how many steps are done.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

pub trait Report: serde::Serialize {
    /// The command that makes it.
    const NAME: &'static str;

    /// For a page or a comment, which is read without the command line.
    fn title(&self) -> String {
        format!("effectivefs {}", Self::NAME)
    }

    fn write_text(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()>;
}

pub fn write_json(out: &mut impl Write, report: &impl serde::Serialize) -> Result<()> {
    serde_json::to_writer_pretty(&mut *out, report).map_err(std::io::Error::from)?;
    Ok(out.write_all(b"\n")?)
}
