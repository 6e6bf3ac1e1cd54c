//! Why a value stays as it is written.

use std::fmt;

use arcstr::ArcStr;

use crate::model::SourcePath;

/// It holds names, and never a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    Undefined(ArcStr),
    Fact(ArcStr),
    /// Ansible or a task sets it while a playbook runs.
    SetByRun(ArcStr),
    /// No file that can be read defines the name, but this one may.
    MayBeIn(ArcStr, SourcePath),
    Encrypted(ArcStr),
    /// A function such as `lookup` or `now`.
    Call(ArcStr),
    /// A filter, a test or a statement, in words.
    Unsupported(ArcStr),
    Syntax,
    Failed,
    Loop,
    Limit,
    /// The other hosts' variables are loaded only once a template turns out to need them.
    NeedsHosts,
}

impl Doubt {
    /// Whether the same template would meet it again, wherever its evaluation started.
    pub fn is_lasting(&self) -> bool {
        !matches!(self, Doubt::Loop | Doubt::Limit | Doubt::NeedsHosts)
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Doubt::Undefined(name) => write!(formatter, "it needs {name}, which is undefined here"),
            Doubt::Fact(name) => write!(formatter, "it needs the fact {name}"),
            Doubt::SetByRun(name) => write!(formatter, "it needs {name}, which only a run can tell"),
            Doubt::MayBeIn(name, file) => write!(formatter, "it needs {name}, which may be in {file}"),
            Doubt::Encrypted(name) => write!(formatter, "it needs {name}, which is encrypted"),
            Doubt::Call(name) => write!(formatter, "it calls {name}(), which is never run"),
            Doubt::Unsupported(what) => write!(formatter, "it uses {what}, which is not supported"),
            Doubt::Syntax => formatter.write_str("its Jinja does not parse"),
            Doubt::Failed => formatter.write_str("an operation in it fails, or has no one certain result"),
            Doubt::Loop => formatter.write_str("it refers to itself"),
            Doubt::Limit => formatter.write_str("it is past the limits of depth, work or size"),
            Doubt::NeedsHosts => formatter.write_str("it needs the variables of other hosts"),
        }
    }
}
