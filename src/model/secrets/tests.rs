use proptest::prelude::*;

use super::*;

fn shown(name: &str, value: &str) -> String {
    let parts = secret_parts(value.as_bytes(), Secrecy::of_name(name.as_bytes()));
    String::from_utf8(masked(value.as_bytes(), parts.into_iter().map(|part| part.range).collect())).unwrap()
}

#[test]
fn a_secret_word_counts_anywhere_in_a_name_and_with_a_slip() {
    for name in [
        "sslPassword", "pass4SymmKey", "pass4SymKey", "sslPasword", "sslpassowrd", "client_secret_staging", "API-KEY",
        "remote.s3.secret_key", "db::root_pass", "ceph::admin_key", "vault_rails_master", "hecToken", "secrets::smtp",
    ] {
        assert_eq!(shown(name, "tr0ub4dor"), MASKED, "{name}");
    }
}

#[test]
fn a_setting_about_a_secret_is_shown() {
    for name in [
        "minPasswordLength", "bypass", "token_ttl", "SOURCE_KEY", "proxy_pass", "apache::server_tokens",
        "password_file", "ssh_public_key", "vault_version", "authKeyStanza", "header.tokens", "secrets::path",
    ] {
        assert_eq!(shown(name, "tr0ub4dor"), "tr0ub4dor", "{name}");
    }
}

#[test]
fn only_the_credential_is_masked_in_a_longer_text() {
    for text in [
        "postgres://app:§@db1/app",
        "redis://:§@cache:6379",
        "https://a:§@one/,https://b:§@two/",
        "jdbc:mysql://h/x?user=a&password=§&ssl=true",
        "jdbc:oracle:thin:scott/§@db:1521",
        "bob:§@proxy:8080",
        "Data Source=db; Pwd=§; Port=1",
        "-Xmx1g -Ddb.password=§ -server",
        "[client]\npassword = §\nport = 1",
        "{\"user\": \"a\", \"api_key\": \"§\"}",
        "curl -H \"Authorization: Basic §\" https://h",
        "curl -H 'X-Api-Key: §' https://h",
        "curl -u admin:§ https://h",
        "run.sh --password '§' --port 1",
        "mysqldump -uroot -p§ app",
        "https://hooks.example.com/§",
    ] {
        assert_eq!(shown("setting", &text.replace('§', "tr0ub4dor")), text.replace('§', MASKED));
    }
}

#[test]
fn a_shape_is_masked_under_any_name() {
    let token = ["ghp", "_", "0aB1cD2eF3gH4iJ5"].concat();
    for value in [&token, "$7$c2FsdA==", "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln", "q7Xv2LpR9tKw4ZmB8nYc3HdF"] {
        assert_eq!(shown("setting", value), MASKED);
    }
}

#[test]
fn patterns_addresses_and_references_are_shown() {
    for text in [
        "https://app@db:8089/a:b@c",
        "s/&password=[^&]+/&password=###/g",
        "index=web password=* | eval token=mvindex(parts,1)",
        "mailto:ops@example.com",
        "$1$2",
        "$1$2::$3",
        "nginx:1.25@sha256:0123456789abcdef0123456789abcdef",
        "postgres://app:{{ vault_db_password }}@db1/app",
        "SplunkUniversalForwarder9Windows2019Inputs",
    ] {
        assert_eq!(shown("setting", text), text);
    }
    for text in
        ["{{ vault_db }}", "%{lookup('db::password')}", "${DB_PASSWORD}", "{{ lookup('env', 'PW') }}", "/etc/a.key"]
    {
        assert_eq!(shown("password", text), text);
    }
}

#[test]
fn a_value_that_a_reference_spells_out_is_masked() {
    for text in ["{{ vault_db | default('§') }}", "{{ '§' | password_hash('sha512') }}", "${DB_PASSWORD:-§}"] {
        assert_eq!(shown("password", &text.replace('§', "tr0ub4dor")), text.replace('§', MASKED));
    }
}

#[test]
fn a_message_keeps_its_places_and_loses_its_credentials() {
    let message = "group_vars/secrets:3: db_password: it is set twice";
    assert_eq!(without_credentials(message), message);
    assert_eq!(
        without_credentials("[script://a.sh --password tr0ub4dor] is twice"),
        "[script://a.sh --password <masked>] is twice"
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(3000))]

    #[test]
    fn any_text_gives_ranges_that_lie_inside_it(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "password", "=", ":", "://", "@", " ", "\n", "\"", "'", "\\", "{{", "}}", "${", "%{", "}", "-u", "--token", "/",
            "jdbc", "Authorization", "Basic", "é", "a1b2c3d4", "-----BEGIN PRIVATE KEY-----", "hooks.", "(", "]", ":-", "mysql", "-p",
        ]), 0..12),
    ) {
        let text = pieces.concat();
        for secrecy in [Secrecy::Open, Secrecy::Webhook, Secrecy::Likely, Secrecy::Secret] {
            for part in secret_parts(text.as_bytes(), secrecy) {
                prop_assert!(text.get(part.range).is_some());
            }
        }
    }
}
