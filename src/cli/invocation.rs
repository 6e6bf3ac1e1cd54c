//! The other names that the binary answers to: `btool`, and the helper that mount(8) runs for an fstab line.

use std::ffi::OsString;
use std::path::Path;

/// Options that mount(8) passes to every helper, and that mean nothing to this one.
const GENERIC_OPTIONS: &[&str] = &[
    "ro",
    "rw",
    "defaults",
    "auto",
    "noauto",
    "nofail",
    "_netdev",
    "user",
    "users",
    "nouser",
    "dev",
    "nodev",
    "suid",
    "nosuid",
    "exec",
    "noexec",
    "atime",
    "noatime",
    "relatime",
    "default_permissions",
    "comment",
];

/// The arguments, as they would be if `effectivefs` itself had been typed.
pub fn arguments() -> Vec<OsString> {
    translate(std::env::args_os().collect())
}

fn translate(typed: Vec<OsString>) -> Vec<OsString> {
    let Some((program, rest)) = typed.split_first() else { return typed };
    let start = |verb: &str| ["effectivefs", verb].map(OsString::from).into_iter();
    match Path::new(program).file_name().and_then(|name| name.to_str()) {
        Some("btool") => start("btool").chain(rest.iter().cloned()).collect(),
        Some("mount.effectivefs" | "mount.fuse.effectivefs") => start("mount").chain(helper_arguments(rest)).collect(),
        _ => typed,
    }
}

/// `SOURCE DIR -o allow_other,cache_size=1GiB` becomes `SOURCE DIR --allow-other --cache-size=1GiB`.
fn helper_arguments(typed: &[OsString]) -> Vec<OsString> {
    let (mut arguments, mut typed) = (Vec::new(), typed.iter());
    while let Some(argument) = typed.next() {
        match argument.to_str() {
            Some("-o") => {
                for option in typed.next().map(|options| options.to_string_lossy()).unwrap_or_default().split(',') {
                    let (name, value) = option.split_at(option.find('=').unwrap_or(option.len()));
                    if !GENERIC_OPTIONS.contains(&name) && !name.is_empty() && !name.to_lowercase().starts_with("x-") {
                        arguments.push(format!("--{}{value}", name.replace('_', "-")).into());
                    }
                }
            }
            Some("-t") => drop(typed.next()),
            Some("-n" | "-s" | "-v") => {}
            _ => arguments.push(argument.clone()),
        }
    }
    arguments
}
