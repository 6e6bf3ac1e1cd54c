//! The kinds of finding. A code's name never changes, since users silence findings by it.

use std::fmt;

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, clap::ValueEnum)]
        pub enum Code {
            $(#[serde(rename = $name)] #[value(name = $name)] $variant,)*
        }

        impl Code {
            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                }
            }
        }
    };
}

codes! {
    // Any system
    DuplicateKey = "duplicate-key",
    ExposedSecret = "exposed-secret",
    FailedKey = "failed-key",
    FailedView = "failed-view",
    IdleOverride = "idle-override",
    InvisibleCharacter = "invisible-character",
    NameOrder = "name-order",
    NeverWins = "never-wins",
    SkippedLine = "skipped-line",
    SkippedSource = "skipped-source",
    TypeClash = "type-clash",
    UnfollowedUse = "unfollowed-use",
    UnreadFile = "unread-file",
    YamlTrap = "yaml-trap",

    // Splunk
    BackslashSpace = "backslash-space",
    BadPattern = "bad-pattern",
    CrLineEnds = "cr-line-ends",
    ExportedDefault = "exported-default",
    ForgottenBackslash = "forgotten-backslash",
    IgnoredSetting = "ignored-setting",
    InlineComment = "inline-comment",
    InvalidKey = "invalid-key",
    NoKey = "no-key",
    OrphanMetadata = "orphan-metadata",
    PaddedDefault = "padded-default",
    Redundant = "redundant",
    RepeatedKey = "repeated-key",
    RepeatedStanza = "repeated-stanza",
    TextBeforeHeader = "text-before-header",
    UnappliedExport = "unapplied-export",
    UnappliedImport = "unapplied-import",
    UnclosedHeader = "unclosed-header",
    Utf16 = "utf-16",
    WrongCase = "wrong-case",

    // Splunk's references and values
    BadRegex = "bad-regex",
    BadStanza = "bad-stanza",
    BadValue = "bad-value",
    DeprecatedKey = "deprecated-key",
    IncompleteStanza = "incomplete-stanza",
    MissingFile = "missing-file",
    MissingIndex = "missing-index",
    MissingTarget = "missing-target",
    NotExported = "not-exported",
    NotReadable = "not-readable",
    SharedPath = "shared-path",
    UnfitTarget = "unfit-target",

    // A Splunk fleet
    AppWithoutFolder = "app-without-folder",
    ClashingState = "clashing-state",
    ClassWithoutClients = "class-without-clients",
    ClientDisagrees = "client-disagrees",
    ClientWithoutClass = "client-without-class",
    FilterTrap = "filter-trap",
    PushChangesWinner = "push-changes-winner",
    UndeployedApp = "undeployed-app",

    // Stacks
    IdleLayer = "idle-layer",
    IdleRule = "idle-rule",

    // Hiera
    DestructiveKnockout = "destructive-knockout",
    IdleKnockout = "idle-knockout",
    LeakedKnockout = "leaked-knockout",
    MissingDatadir = "missing-datadir",
    NotAMap = "not-a-map",
    SecondDocument = "second-document",
    UndefinedVariable = "undefined-variable",
    UnknownClass = "unknown-class",
    UnknownParameter = "unknown-parameter",

    // Ansible
    HiddenFile = "hidden-file",
    IniTrap = "ini-trap",
    MisplacedPriority = "misplaced-priority",
    MissingInventory = "missing-inventory",
    ShadowedInPlay = "shadowed-in-play",
}

impl Code {
    /// Whether one line can have several findings of this kind, each about another name in it.
    pub fn is_about_a_reference(self) -> bool {
        matches!(self, Code::MissingFile | Code::MissingIndex | Code::MissingTarget | Code::NotExported)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
