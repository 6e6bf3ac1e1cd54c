//! Jinja, as Ansible evaluates it in variables.
//!
//! MiniJinja runs the templates. It sees a host's variables as objects that evaluate each value when it is asked for,
//! as Ansible does, and that note what was asked for. Those notes become the result's inputs. If anything that was
//! asked for can't be known, the result is thrown away, whatever the template made of it.
//!
//! Only filters and tests that are known to agree with Ansible's are installed, and none of them reads or runs anything.

mod collections;
mod doubt;
mod environment;
mod evaluate;
mod frame;
mod python;
mod regexes;
mod scope;
mod strings;
mod template;

pub use doubt::Doubt;
pub use evaluate::{Evaluation, as_written};
pub use python::text_of;
pub use scope::{Gaps, Hosts, Scope};
