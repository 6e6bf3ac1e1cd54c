//! The engine of effectivefs as a library: open a source, resolve a view, and read a key's value and origin.
//!
//! ```
//! let source = effectivefs::Source::open("examples/splunk")?;
//! let inputs = source.view("global/inputs.conf")?;
//! let index = inputs.get("[monitor:///var/log/secure]index")?.expect("the example sets it");
//! assert_eq!(index.value(), "linux_security");
//! assert_eq!(index.origin().to_string(), "apps/Splunk_TA_nix/local/inputs.conf:2");
//! # Ok::<(), effectivefs::Error>(())
//! ```

mod api;
mod cli;
mod cores;
mod daemon;
mod engine;
mod format;
mod fs;
mod model;
mod report;
mod source;
mod system;
#[cfg(test)]
mod testing;

pub use api::{Setting, Source, View};
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use model::{Error, Origin};
