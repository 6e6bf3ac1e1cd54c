//! YAML, with a line for every value, in the dialects that the real tools read.

mod compose;
mod emit;
mod events;
mod scalar;
#[cfg(test)]
mod tests;

pub use compose::parse;
pub use emit::{float_word, write};
pub use scalar::unquoted;

/// Every dialect parses with libyaml. They differ in how they type what it gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// YAML 1.2's core schema, with `<<` merge keys.
    Core,
    /// Ruby's Psych, as Hiera calls it.
    Psych,
    /// Psych with dates and Ruby tags allowed, as in the Puppet server's fact cache.
    PsychFacts,
    /// PyYAML, as Ansible calls it.
    PyYaml,
}

impl Dialect {
    fn is_psych(self) -> bool {
        matches!(self, Dialect::Psych | Dialect::PsychFacts)
    }
}
