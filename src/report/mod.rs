//! Everything that is made from documents: renderings, explanations, comparisons and findings. Each is written once,
//! for all systems. A report is plain data that serialises to its JSON and fills its HTML; its text is written by hand.

pub mod check;

pub mod diff;
pub mod drift;
pub mod everywhere;
pub mod explain;
pub mod export;
mod files;
mod html;
mod mask;
pub mod props;
pub mod render;
mod shown;
mod text;
pub mod watch;

use std::io::Write;

pub use files::written::document as written_file;
pub use html::write_html;
pub use mask::{KeyMask, Mask};
pub use shown::Shown;
pub use text::{Terminal, count, some_of};

use crate::model::Result;

/// Hears how many of how many steps are done.
pub type Progress<'a> = &'a dyn Fn(usize, usize);

pub trait Report: serde::Serialize {
    /// The name of its HTML template.
    const NAME: &'static str;

    fn write_text(&self, out: &mut Terminal<impl Write>) -> std::io::Result<()>;
}

pub fn write_json(out: &mut impl Write, report: &impl serde::Serialize) -> Result<()> {
    serde_json::to_writer_pretty(&mut *out, report).map_err(std::io::Error::from)?;
    Ok(out.write_all(b"\n")?)
}
