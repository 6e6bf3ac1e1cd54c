//! Why a dashboard or a lookup file is out of sight.

use super::super::apps::{self, Apps};
use super::super::links::objects::Objects;
use super::super::metadata::{Metadata, encode, export_advice};
use super::super::owner::Owner;
use super::super::roles::Roles;
use super::in_files::{Question, refusal};
use crate::model::{Origin, Result};
use crate::system::Cause;

pub fn causes(question: &Question, objects: Objects, roles: Option<&Roles>) -> Result<Vec<Cause>> {
    let Question { host, reader, context, conf, key, .. } = *question;
    let file_in = |owner: &Owner| -> Option<Origin> {
        let owned = objects.owned_by(reader, owner).ok()?;
        owned.into_iter().find(|object| object.name == key[0]).map(|object| object.file)
    };
    let mut causes = Vec::new();
    for owner in host.layout.parts.systems.iter().chain(&Apps::load(reader, &host.layout)?.all) {
        let Some(file) = file_in(owner) else { continue };
        if !owner.is_system()
            && let Some(state) = apps::disabled_by(reader, owner)?
        {
            let message = format!("it is defined at {file}, but this line disables the app {}", owner.name);
            causes.push(Cause { origin: Some(state), message });
            continue;
        }
        let needs_export = !owner.is_system() && context.app().is_some_and(|app| app != owner.name);
        let metadata = Metadata::load(reader, owner)?;
        let share = export_advice(owner, &format!("{conf}/{}", encode(&key[0])));
        causes.extend(refusal(metadata.gate(conf, needs_export, roles).enter(&key[0]), &file, &share, context, roles));
    }
    for owner in host.owners_of_users(reader).into_iter().flatten().flatten().flatten() {
        if owner.context() != context
            && let Some(file) = file_in(&owner)
        {
            let user = owner.context().user().unwrap_or_default();
            let message = format!("it is defined here, but it is private to {user} in the app {}", owner.name);
            causes.push(Cause { origin: Some(file), message });
        }
    }
    Ok(causes)
}
