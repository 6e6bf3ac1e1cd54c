//! Findings as SARIF 2.1.0, which code review tools show beside the lines.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Check, Finding};
use crate::model::Result;

impl Check {
    /// `folder` is the source's, from the top of its repository.
    pub fn write_sarif(&self, out: &mut impl Write, folder: &Path) -> Result<()> {
        let codes: BTreeSet<&str> = self.findings.iter().map(|finding| finding.diagnostic.code.name()).collect();
        let rules: Vec<Value> = codes
            .iter()
            .map(|code| json!({"id": code, "shortDescription": {"text": code.replace('-', " ")}}))
            .collect();
        let notes: Vec<Value> = self
            .coverage
            .sentences()
            .iter()
            .map(|sentence| json!({"level": "note", "message": message(sentence)}))
            .collect();
        let results: Vec<Value> = self.findings.iter().map(|finding| result(finding, folder)).collect();
        let run = json!({
            "tool": {"driver": {"name": "effectivefs", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes}],
            "results": results,
        });
        let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
        crate::report::write_json(out, &json!({"$schema": schema, "version": "2.1.0", "runs": [run]}))
    }
}

fn result(finding: &Finding, folder: &Path) -> Value {
    let diagnostic = &finding.diagnostic;
    let mut place = json!({"artifactLocation": {"uri": uri(&folder.join(&*diagnostic.origin.file))}});
    if diagnostic.origin.line > 0 {
        place["region"] = json!({"startLine": diagnostic.origin.line});
    }
    json!({
        "ruleId": diagnostic.code,
        "level": diagnostic.severity,
        "message": message(&format!("{}. Fix: {}.", diagnostic.message, diagnostic.fix)),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"effectivefs/v1": format!("{:032x}", finding.fingerprint())},
    })
}

/// In a message, `[text](place)` is a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}

fn uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
    let mut tidy = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir && tidy.file_name().is_some() {
            tidy.pop();
        } else {
            tidy.push(part);
        }
    }
    let scheme = if tidy.is_absolute() { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(&tidy.to_string_lossy(), ESCAPED))
}
