//! The hosts to compare: each a source of its own, or each a view or a folder of one source.

use std::collections::BTreeMap;

use crate::model::{Error, Result, ViewPath};
use crate::report::diff::{Pair, Side};
use crate::source::Kind;
use crate::system::CoveringView;

pub struct Host {
    pub name: String,
    /// Where its tree starts.
    pub folder: ViewPath,
    /// `old` is each view's path in its source, and `new` the name that it has on every host.
    pub views: Vec<Pair>,
}

impl Host {
    /// With no paths, every view that is not one person's.
    pub fn of_source(source: &Side, paths: &[ViewPath]) -> Result<Host> {
        let (engine, reader, mut views) = (source.engine, &source.reader, Vec::new());
        for path in paths {
            let files = engine.files_under(reader, path)?.into_iter();
            views.extend(files.map(|file| Pair::listed(engine, file.clone(), file)));
        }
        if paths.is_empty() {
            views.extend(shared_views(source)?.map(Pair::from));
        }
        Ok(Host { name: source.label.clone(), folder: ViewPath::default(), views })
    }

    /// One for each name in `folder`, or for each that is in `group`. `paths` start at each host's own folder.
    pub fn all_in(source: &Side, folder: &ViewPath, group: Option<&str>, paths: &[ViewPath]) -> Result<Vec<Host>> {
        let (engine, reader) = (source.engine, &source.reader);
        let members = match group {
            Some(group) => Some(engine.system.contexts().members(reader, folder, group)?.ok_or_else(|| {
                Error::Usage(format!("there is no group or server class {group} among the {folder}"))
            })?),
            None => None,
        };
        let members: Option<foldhash::HashSet<String>> = members.map(Vec::into_iter).map(Iterator::collect);
        let mut hosts = BTreeMap::new();
        for entry in engine.list(reader, folder)? {
            let (path, is_view) = (folder.join(&entry.name), entry.kind == Kind::File);
            let name = entry.name.rsplit_once('.').filter(|_| is_view).map_or(&*entry.name, |(stem, _)| stem);
            if members.as_ref().is_some_and(|members| !members.contains(name)) {
                continue;
            }
            let mut views = Vec::new();
            if is_view {
                views.push(Pair { family: folder.to_string(), ..Pair::listed(engine, path.clone(), folder.clone()) });
            }
            for inner in paths {
                for file in engine.files_under(reader, &path.join(inner))? {
                    views.extend(file.below(&path).map(|rest| Pair::listed(engine, file.clone(), rest.into())));
                }
            }
            hosts.insert(entry.name.clone(), Host { name: name.to_owned(), folder: path, views });
        }
        if paths.is_empty() && hosts.values().any(|host| host.views.is_empty()) {
            for view in shared_views(source)? {
                let Some((name, rest)) = view.path.below(folder).and_then(|inside| inside.split_once('/')) else {
                    continue;
                };
                if let Some(host) = hosts.get_mut(name) {
                    host.views.push(Pair { new: rest.into(), ..Pair::from(view.clone()) });
                }
            }
        }
        if hosts.len() < 2 {
            return Err(Error::Usage(format!("drift needs two hosts or more, and {folder} gives {}", hosts.len())));
        }
        Ok(hosts.into_values().collect())
    }
}

fn shared_views(source: &Side) -> Result<impl Iterator<Item = CoveringView>> {
    let (views, contexts) = (source.engine.covering_views(&source.reader)?, source.engine.system.contexts());
    Ok(views.into_iter().filter(move |view| !contexts.is_personal(&view.path)))
}
