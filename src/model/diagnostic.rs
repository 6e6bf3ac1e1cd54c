//! A warning on a view, or a finding of `check`.

use std::fmt;

use super::secrets::without_credentials;
use super::{Code, Error, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// The message may name a key, but never quotes a value: that keeps secrets out of logs and attributes.
/// A credential inside a key's name is masked when the diagnostic is made.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub origin: Origin,

    pub code: Code,
    pub message: String,
    pub fix: String,
}

impl Diagnostic {
    pub fn warning(code: Code, origin: Origin, message: impl Into<String>, fix: impl Into<String>) -> Diagnostic {
        let [message, fix] = [message.into(), fix.into()].map(|text| without_credentials(&text).into_owned());
        Diagnostic { severity: Severity::Warning, origin, code, message, fix }
    }

    /// An error that stops `path` from being read, as a finding.
    pub fn failure(path: &str, error: Error) -> Diagnostic {
        let (origin, cause) = error.located(path);
        Diagnostic::warning(Code::FailedView, origin, cause, "correct this, since the views that need it can't be read")
            .rated(Severity::Error)
    }

    /// A form that is usually meant, such as an octal mode in YAML. Only `check` mentions it.
    pub fn is_minor(&self) -> bool {
        self.severity == Severity::Note && self.code == Code::YamlTrap
    }

    pub fn rated(self, severity: Severity) -> Diagnostic {
        Diagnostic { severity, ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.origin, self.message)
    }
}
