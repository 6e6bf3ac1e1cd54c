//! What sets some confs and keys apart: the context in which splunkd reads them.

use crate::model::{Map, Text};

pub const INPUTS: &str = "inputs";
pub const LIMITS: &str = "limits";
pub const PROPS: &str = "props";
pub const TRANSFORMS: &str = "transforms";
/// Every app has its own app.conf, so reports do not merge it across apps.
pub const PER_APP: &str = "app";

/// The one setting in limits.conf that each app and user may have their own value for.
pub const PER_CONTEXT_LIMIT: [&str; 2] = ["realtime", "indexed_realtime_use_by_default"];

/// splunkd evaluates these in the global context only.
const GLOBAL_ONLY: &[&str] = &[
    "authentication", "authorize", "deploymentclient", "distsearch", "indexes", INPUTS, LIMITS, "outputs", "pubsub",
    "restmap", "searchbnf", "segmenters", "server", "serverclass", "source-classifier", "sourcetypes", "user-seed",
    "web", "wmi",
];

/// The other confs that are often written by hand.
const COMMON: &[&str] = &[
    "alert_actions", PER_APP, "collections", "commands", "datamodels", "eventtypes", "fields", "macros", PROPS,
    "savedsearches", "tags", "times", TRANSFORMS, "workflow_actions",
];

/// The keys that props.conf.spec gives to the input and parsing phases.
const INDEX_TIME_PROPS: &[&str] = &[
    "ADD_EXTRA_TIME_FIELDS",
    "ANNOTATE_PUNCT",
    "BREAK_ONLY_BEFORE",
    "BREAK_ONLY_BEFORE_DATE",
    "CHARSET",
    "CHECK_FOR_HEADER",
    "CHECK_METHOD",
    "DATETIME_CONFIG",
    "DETERMINE_TIMESTAMP_DATE_WITH_SYSTEM_TIME",
    "EVENT_BREAKER",
    "EVENT_BREAKER_ENABLE",
    "FIELD_DELIMITER",
    "FIELD_HEADER_REGEX",
    "FIELD_NAMES",
    "FIELD_QUOTE",
    "HEADER_FIELD_ACCEPTABLE_SPECIAL_CHARACTERS",
    "HEADER_FIELD_DELIMITER",
    "HEADER_FIELD_LINE_NUMBER",
    "HEADER_FIELD_QUOTE",
    "HEADER_MODE",
    "INDEXED_EXTRACTIONS",
    "JSON_TRIM_BRACES_IN_ARRAY_NAMES",
    "LB_CHUNK_BREAKER",
    "LB_CHUNK_BREAKER_TRUNCATE",
    "LEARN_MODEL",
    "LEARN_SOURCETYPE",
    "LINE_BREAKER",
    "LINE_BREAKER_LOOKBEHIND",
    "MAX_DAYS_AGO",
    "MAX_DAYS_HENCE",
    "MAX_DIFF_SECS_AGO",
    "MAX_DIFF_SECS_HENCE",
    "MAX_EVENTS",
    "MAX_EXPECTED_EVENT_LINES",
    "MAX_TIMESTAMP_LOOKAHEAD",
    "METRICS_PROTOCOL",
    "MISSING_VALUE_REGEX",
    "MUST_BREAK_AFTER",
    "MUST_NOT_BREAK_AFTER",
    "MUST_NOT_BREAK_BEFORE",
    "NO_BINARY_CHECK",
    "PREAMBLE_REGEX",
    "PREFIX_SOURCETYPE",
    "ROUTE_EVENTS_OLDER_THAN",
    "SEGMENTATION",
    "SHOULD_LINEMERGE",
    "STATSD_EMIT_SINGLE_MEASUREMENT_FORMAT",
    "TIMESTAMP_FIELDS",
    "TIME_FORMAT",
    "TIME_PREFIX",
    "TRUNCATE",
    "TZ",
    "TZ_ALIAS",
    "detect_trailing_nulls",
    "force_local_processing",
    "initCrcLength",
    "invalid_cause",
    "is_valid",
    "maxDist",
    "sourcetype",
    "unarchive_cmd",
    "unarchive_cmd_start_mode",
    "unarchive_sourcetype",
];
const INDEX_TIME_PROPS_CLASSES: &[&str] =
    &["LESS_THAN", "METRIC-SCHEMA-TRANSFORMS", "MORE_THAN", "RULESET", "SEDCMD", "STATSD-DIM-TRANSFORMS", "TRANSFORMS"];

/// A transform that sets one of these runs at index time.
const INDEX_TIME_TRANSFORMS: &[&str] = &["CLONE_SOURCETYPE", "DEST_KEY", "INGEST_EVAL", "STOP_PROCESSING_IF"];

/// Dotfiles are editors' and macOS's leftovers, such as `._props.conf`.
pub fn conf_name(file: &str) -> Option<&str> {
    file.strip_suffix(".conf").filter(|conf| !conf.is_empty() && !conf.starts_with('.'))
}

/// True of limits.conf too, but for [`PER_CONTEXT_LIMIT`].
pub fn is_global_only(conf: &str) -> bool {
    GLOBAL_ONLY.contains(&conf)
}

/// Whether any value in it can differ between apps or users.
pub fn varies_by_context(conf: &str) -> bool {
    conf == LIMITS || !is_global_only(conf)
}

pub fn is_per_context_limit(conf: &str, path: &[Text]) -> bool {
    conf == LIMITS && path.iter().map(|name| &**name).eq(PER_CONTEXT_LIMIT.map(str::as_bytes))
}

pub fn well_known() -> impl Iterator<Item = &'static str> {
    GLOBAL_ONLY.iter().chain(COMMON).copied()
}

pub fn is_index_time_prop(key: &[u8]) -> bool {
    INDEX_TIME_PROPS.iter().any(|name| name.as_bytes() == key)
        || INDEX_TIME_PROPS_CLASSES.iter().any(|class| key.starts_with(class.as_bytes()))
}

/// Whether splunkd uses `key` while it reads and parses data, which it does in the global context.
pub fn is_index_time(conf: &str, stanza: Option<&Map>, key: &[u8]) -> bool {
    match conf {
        PROPS => is_index_time_prop(key),
        TRANSFORMS => {
            key == b"WRITE_META"
                || INDEX_TIME_TRANSFORMS.iter().any(|name| name.as_bytes() == key)
                || stanza.is_some_and(is_index_time_transform)
        }
        _ => false,
    }
}

pub fn is_index_time_transform(stanza: &Map) -> bool {
    let value = |key: &str| stanza.get_own(key.as_bytes())?.as_str();
    value("WRITE_META").is_some_and(is_true)
        || INDEX_TIME_TRANSFORMS.iter().any(|key| value(key).is_some_and(|value| !value.is_empty()))
}

pub fn is_true(value: &str) -> bool {
    ["1", "true", "t", "yes", "y", "on"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

pub fn is_boolean(value: &str) -> bool {
    is_true(value) || ["0", "false", "f", "no", "n", "off"].iter().any(|word| value.eq_ignore_ascii_case(word))
}
