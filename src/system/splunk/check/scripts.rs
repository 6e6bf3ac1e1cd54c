//! Inputs and search commands whose program is not in their app's `bin/`.

use super::super::confs::{INPUTS, is_true};
use super::super::host::Host;
use super::super::links::spelling::is_slip;
use super::super::links::table::value_in;
use super::super::owner::Owner;
use super::super::resolve::Extent;
use crate::format::conf::ConfFile;
use crate::model::{Code, Diagnostic, Origin, Result, Severity};
use crate::source::{Reader, join, split};
use crate::system::splunk::context::Context;

pub fn check(host: &Host, reader: &Reader, owner: &Owner, file: &ConfFile, conf: &str) -> Result<Vec<Diagnostic>> {
    let mut findings = Vec::new();
    for (name, stanza) in &file.stanzas {
        if conf == INPUTS
            && let Some(script) = own_script(&name.lossy(), owner)
        {
            let inputs = host.document(reader, Context::Global, INPUTS, None, Extent::Whole)?;
            let input = inputs.root.child(&*host.paths(reader)?.expand_input(name, owner));
            // The same header may stand in default/ and in local/.
            if let Some(input) = input.filter(|input| input.origin.file == file.path)
                && input.as_map().is_some_and(|input| !is_true(value_in(input, "disabled")))
            {
                findings.extend(find(reader, owner, &script, file.origin(stanza.line))?);
            }
        } else if conf == "commands"
            && let Some(setting) = stanza.get(b"filename")
            && !setting.value.is_empty()
            && !owner.is_packaged()
        {
            findings.extend(find(reader, owner, &format!("bin/{}", setting.value), file.origin(setting.line))?);
        }
    }
    Ok(findings)
}

/// The path of a scripted input's program from the top of its app, if it lies there.
fn own_script(input: &str, owner: &Owner) -> Option<String> {
    let command = input.strip_prefix("script://")?.replace('\\', "/");
    let in_own_app = format!("$SPLUNK_HOME/etc/{}/", owner.installed_at);
    let path = command.strip_prefix("./").or(command.strip_prefix(&in_own_app))?.split_whitespace().next()?;
    if path.split('/').any(|name| name == "..") { None } else { Some(path.to_owned()) }
}

fn find(reader: &Reader, owner: &Owner, script: &str, origin: Origin) -> Result<Option<Diagnostic>> {
    // A compiled program lies in the folder of its platform.
    for platform in ["", "linux_x86_64", "windows_x86_64", "darwin_x86_64"] {
        if script.contains("..") || reader.kind(&join(&owner.path, &join(platform, script)))?.is_some() {
            return Ok(None);
        }
    }
    let path = join(&owner.path, script);
    let (folder, name) = split(&path);
    let (neighbours, mut severity) = (reader.list(folder)?, Severity::Warning);
    let fix = match neighbours.iter().find(|entry| is_slip(name.as_bytes(), entry.name.as_bytes())) {
        Some(near) => format!("did you mean {}?", near.name),
        None if reader.is_folder(&join(&owner.path, "bin"))? => "correct the name, or add the script".to_owned(),
        None => {
            severity = Severity::Note;
            "this copy of the app has no bin/ at all; see that the installed one has the script".to_owned()
        }
    };
    Ok(Some(Diagnostic::warning(Code::MissingFile, origin, format!("there is no script {path}"), fix).rated(severity)))
}
