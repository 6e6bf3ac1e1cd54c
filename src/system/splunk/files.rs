//! What each file in a Splunk tree is for.

/// By its name alone. An archive keeps these in memory from the start.
pub fn is_configuration(path: &str) -> bool {
    [".conf", ".meta", ".conf.spec"].iter().any(|ending| path.ends_with(ending))
        || ["passwd", "splunk.version"].contains(&crate::source::split(path).1)
}
