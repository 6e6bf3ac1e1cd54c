lookup_options:
  ntp::servers:
    merge: unique
  profile::packages:
    merge: { strategy: deep, knockout_prefix: "--" }
  db::password:
    convert_to: Sensitive

ntp::servers:
  - pool.ntp.example.com
profile::packages: [curl, telnet]
db::host: "db.%{facts.site}.example.com"
db::url: "postgres://%{lookup('db::host')}/app"
db::password: example-only
