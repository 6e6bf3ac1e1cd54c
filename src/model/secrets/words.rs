//! The words that names are judged by, in lower case.

/// They mean a secret wherever they stand in a name, even inside a word.
pub const SECRET_STEMS: &[&str] =
    &["password", "passwd", "passphrase", "secret", "credential", "apikey", "accesskey", "privatekey", "authkey"];

/// They mean a secret only as a whole word: `db_pass` is one, and `bypass` is not.
pub const SECRET_WORDS: &[&str] = &[
    "pass", "pwd", "pw", "psk", "token", "tokens", "authtoken", "apitoken", "creds", "dsn", "community",
    "communitystring", "bindpw", "rootpw", "adminpw", "authorization", "privkey", "pepper", "dbpass",
];

/// Before `key`, they make it a secret.
pub const SECRET_KEYS: &[&str] = &[
    "api", "app", "application", "admin", "access", "private", "priv", "shared", "auth", "master", "encryption",
    "encrypt", "license", "licence", "signing", "account", "integration", "session", "client", "service", "wifi",
    "hmac", "unseal", "write", "consumer", "symm", "deploy", "subscription",
];

/// Before `key`, they make it a name or something public.
pub const PLAIN_KEYS: &[&str] = &[
    "sort", "source", "dest", "cache", "primary", "foreign", "partition", "lookup", "group", "index", "public", "pub",
    "authorized", "host", "gpg", "apt", "repo", "hash", "object", "hot", "site", "registry",
];

/// After a secret's name, they make it a setting about the secret.
pub const SETTINGS: &[&str] = &[
    "file", "files", "filename", "path", "dir", "directory", "folder", "location", "ttl", "length", "len", "size",
    "policy", "timeout", "lifetime", "expiry", "expiration", "expires", "age", "days", "count", "limit", "interval",
    "type", "mode", "method", "algorithm", "algo", "format", "version", "port", "enabled", "disabled", "required",
    "prompt", "label", "description", "regex", "pattern", "field", "attribute", "owner", "ensure", "state", "rounds",
    "history", "provider", "backend", "scope", "stanza", "group", "zone", "homedir", "checksum", "fingerprint", "yml",
    "yaml", "json", "conf", "toml",
];

/// The same, but only within one name: under `passwords`, a key named `user` may well hold one.
pub const IDENTITIES: &[&str] = &["user", "username", "name", "host", "hostname", "server", "addr", "address", "email"];

/// Before a secret's name, they make it a switch or a limit.
pub const VERBS: &[&str] =
    &["min", "max", "num", "enable", "disable", "use", "allow", "require", "manage", "update", "show"];

/// After a secret's name, they only say which one it is.
pub const QUALIFIERS: &[&str] = &[
    "prod", "production", "staging", "stage", "dev", "test", "qa", "old", "new", "key", "base", "sym", "symm", "hash",
    "value", "string",
];

pub const PUBLIC_WORDS: &[&str] = &[
    "checksum", "checksums", "sha", "md", "digest", "fingerprint", "thumbprint", "commit", "ref", "rev", "revision",
    "version", "id", "ids", "uuid", "guid", "public", "pub", "pubkey", "cert", "certificate", "sshkey", "etag",
];

/// Web servers' directives, which only look like passwords.
pub const PASS_DIRECTIVES: &[&str] = &["proxy", "fastcgi", "uwsgi", "grpc"];

/// After `pass`, they make it a verb.
pub const PASSED_ON: &[&str] =
    &["auth", "through", "session", "payload", "http", "conf", "system", "header", "headers", "env"];
