//! One deployment client, as its server knows it.

use std::collections::BTreeSet;

use crate::model::Origin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Hostname,
    Dns,
    ClientName,
    Ip,
    InstanceId,
    Utsname,
    Package,
    UpdaterRunning,
}

impl Field {
    pub const ALL: [Field; 8] = [
        Field::Hostname,
        Field::Dns,
        Field::ClientName,
        Field::Ip,
        Field::InstanceId,
        Field::Utsname,
        Field::Package,
        Field::UpdaterRunning,
    ];
    /// Those that a whitelist or blacklist is tried on. The first that a client has is its name.
    pub const NAMES: [Field; 5] = [Field::Hostname, Field::Dns, Field::ClientName, Field::Ip, Field::InstanceId];

    /// As Splunk's REST API spells it.
    pub fn name(self) -> &'static str {
        match self {
            Field::Hostname => "hostname",
            Field::Dns => "dns",
            Field::ClientName => "clientName",
            Field::Ip => "ip",
            Field::InstanceId => "instanceId",
            Field::Utsname => "utsname",
            Field::Package => "package",
            Field::UpdaterRunning => "updaterRunning",
        }
    }

    /// Also takes the headings of Splunk Web's table of clients, such as `Host Name`, in any case.
    pub fn named(heading: &str) -> Option<Field> {
        let word = heading.replace([' ', '_', '-'], "").to_lowercase();
        match &*word {
            "host" => Some(Field::Hostname),
            "dnsname" | "fqdn" => Some(Field::Dns),
            "ipaddress" => Some(Field::Ip),
            "guid" => Some(Field::InstanceId),
            "machinetype" => Some(Field::Utsname),
            _ => Field::ALL.into_iter().find(|field| field.name().eq_ignore_ascii_case(&word)),
        }
    }
}

#[derive(Clone)]
pub struct Client {
    /// Its folder's, under `hosts/`.
    pub name: String,
    pub origin: Origin,
    /// By [`Field`], and empty where it was not given.
    fields: [Box<str>; Field::ALL.len()],
    /// Splunk's own answer, where the list is an export that has it.
    pub reported_classes: Option<BTreeSet<String>>,
    pub reported_apps: Option<BTreeSet<String>>,
}

/// The longest name that a folder can have, less room to number a namesake.
const MAX_NAME: usize = 245;

impl Client {
    pub fn new(origin: Origin) -> Client {
        Client { name: String::new(), origin, fields: Default::default(), reported_classes: None, reported_apps: None }
    }

    /// A bare name may well be an address.
    pub fn called(name: &str, origin: Origin) -> Client {
        let mut client = Client::new(origin);
        client.set(if name.parse::<std::net::IpAddr>().is_ok() { Field::Ip } else { Field::Hostname }, name);
        client
    }

    /// `NAME[,FIELD=VALUE...]`
    pub fn from_option(text: &str) -> Result<Client, String> {
        let mut parts = text.split(',');
        let name = parts.next().unwrap_or_default().trim();
        if name.is_empty() || name.contains('=') {
            return Err("it must start with the client's name".into());
        }
        let mut client = Client::called(name, Origin::new("--client", 0));
        for part in parts {
            let known = part.split_once('=').and_then(|(field, value)| Some((Field::named(field.trim())?, value)));
            let Some((field, value)) = known else {
                let fields = Field::ALL.map(Field::name).join(", ");
                return Err(format!("{part} is not FIELD=VALUE with one of the fields {fields}"));
            };
            client.set(field, value);
        }
        client.named(name)
    }

    pub fn set(&mut self, field: Field, value: &str) {
        self.fields[field as usize] = value.trim().into();
    }

    pub fn get(&self, field: Field) -> Option<&str> {
        let value = &self.fields[field as usize];
        if value.is_empty() { None } else { Some(value) }
    }

    pub fn has_same_fields(&self, other: &Client) -> bool {
        self.fields == other.fields
    }

    pub fn is_windows(&self) -> bool {
        self.get(Field::Utsname).and_then(|name| name.get(..7)).is_some_and(|name| name.eq_ignore_ascii_case("windows"))
    }

    /// Names it by its fields, once they are all set.
    pub fn finish(self) -> Result<Client, String> {
        match Field::NAMES.into_iter().find_map(|field| self.get(field)).map(str::to_owned) {
            Some(name) => self.named(&name),
            None => Err("this client has no hostname, dns, clientName or ip to name it by".into()),
        }
    }

    fn named(self, name: &str) -> Result<Client, String> {
        if let Some(field) =
            Field::ALL.into_iter().find(|field| self.fields[*field as usize].contains(char::is_control))
        {
            return Err(format!("this client's {} has a line end or another control character in it", field.name()));
        }
        if name.contains('/') || name == "." || name == ".." || name.len() > MAX_NAME {
            return Err(format!(
                "this client's name can't be a folder's: it is . or .., has a /, or is over {MAX_NAME} bytes"
            ));
        }
        Ok(Client { name: name.to_owned(), ..self })
    }
}
