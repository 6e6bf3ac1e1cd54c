//! The keys that Splunk itself calls secret, and those whose values are rules for other data.

use super::apps::shared_owners;
use super::layers::global_setting;
use super::layout::Layout;
use super::spec::Spec;
use crate::model::Weigh;
use crate::model::secrets::{Declared, DeclaredField};
use crate::source::Reader;

/// `token.` is eventgen's, and the last two are followed by the name of a conf or a file.
const RULE_PREFIXES: &[&str] = &[
    "SEDCMD-", "EXTRACT-", "TRANSFORMS-", "REPORT-", "EVAL-", "FIELDALIAS-", "LOOKUP-", "RULESET-", "REGEX", "FORMAT",
    "token.", "reload.", "conf_replication_",
];

/// A server.conf or a spec that can't be read leaves the built-in names, so that `explain` still works.
pub fn declared(reader: &Reader, layouts: [&Layout; 2], conf: &str) -> Declared {
    let mut fields = Vec::new();
    for layout in layouts {
        let found = reader.cached(&layout.cache_key(conf), |reader| Ok(Fields(fields_of(reader, layout, conf))));
        fields.extend(found.iter().flat_map(|found| found.0.iter().cloned()));
    }
    Declared { fields, rule_prefixes: RULE_PREFIXES }
}

struct Fields(Vec<DeclaredField>);

impl Weigh for Fields {
    fn weight(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

fn fields_of(reader: &Reader, layout: &Layout, conf: &str) -> Vec<DeclaredField> {
    let listed = global_setting(reader, layout, "server", "general", "encrypt_fields").unwrap_or_default();
    let mut fields: Vec<_> =
        listed.split(|byte| *byte == b',').filter_map(|field| encrypted_field(field, conf)).collect();
    for owner in shared_owners(reader, layout).unwrap_or_default() {
        if let Ok(Some(spec)) = Spec::read(reader, &owner, conf) {
            let any_stanza = |key| DeclaredField { stanza_prefix: Default::default(), key };
            fields.extend(spec.password_keys().cloned().map(any_stanza));
        }
    }
    fields
}

/// Reads `"conf:stanza prefix:key"`.
fn encrypted_field(field: &[u8], conf: &str) -> Option<DeclaredField> {
    let mut parts = field.trim_ascii().strip_prefix(b"\"")?.strip_suffix(b"\"")?.splitn(3, |byte| *byte == b':');
    let (for_conf, stanza, key) = (parts.next()?, parts.next()?, parts.next()?);
    (for_conf == conf.as_bytes()).then(|| DeclaredField { stanza_prefix: stanza.trim_ascii().into(), key: key.into() })
}
