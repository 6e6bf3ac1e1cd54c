//! What a playbook sets, at the ranks that the inventory can't see. It is read, and never run.

mod alternatives;
mod host;
mod names;
mod play;
mod project;
mod reader;
mod task;

pub use alternatives::alternatives;
pub use host::{HostPlay, for_host};
pub use play::Definition;
pub use project::{loaders, of_project, overriding};
