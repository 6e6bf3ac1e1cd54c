//! A report as one self-contained page. Templates escape everything, and the page's policy allows no request.

use std::io::Write;

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Value};

use super::Report;
use crate::model::{Error, Result};

const TEMPLATES: &[(&str, &str)] = &[
    ("page", include_str!("templates/page.html")),
    ("stack", include_str!("templates/stack.html")),
    ("explain", include_str!("templates/explain.html")),
    ("everywhere", include_str!("templates/everywhere.html")),
    ("props", include_str!("templates/props.html")),
    ("diff", include_str!("templates/diff.html")),
    ("drift", include_str!("templates/drift.html")),
    ("check", include_str!("templates/check.html")),
];

pub fn write_html<R: Report>(out: &mut impl Write, report: &R) -> Result<()> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment
        .set_loader(|wanted| Ok(TEMPLATES.iter().find(|(name, _)| *name == wanted).map(|(_, text)| text.to_string())));
    let page = environment.get_template(R::NAME).and_then(|template| template.render(Value::from(Serde(report))));
    Ok(writeln!(out, "{}", page.map_err(|error| Error::Usage(format!("can't make the page: {error}")))?)?)
}

/// Whether a report is being serialised for a page, where a value is shown as its text.
pub(super) fn is_rendering() -> bool {
    minijinja::value::serializing_for_value()
}
