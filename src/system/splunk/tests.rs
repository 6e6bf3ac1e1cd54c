//! Layouts other than an `etc`.

use std::sync::Arc;

use super::context::Context;
use super::home::Home;
use super::host::Host;
use super::layout::{Layout, Parts};
use super::owner::{Owner, Placement, Side};
use crate::model::{Document, Origin};
use crate::source::Source;

fn source_of(files: &[(&str, &str)]) -> (tempfile::TempDir, Source) {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let source = Source::folder(folder.path().to_owned());
    (folder, source)
}

fn global(source: &Source, apps: Vec<Arc<Owner>>, conf: &str) -> Arc<Document> {
    let layout = Layout::new(Parts { systems: vec![Layout::system_at("base/system")], apps, ..Parts::default() });
    let host = Host::new(Arc::new(layout), Home::Given("/s".into()));
    host.view(&source.reader(), Context::Global, conf).unwrap().document
}

fn winner(document: &Document) -> String {
    document.root.child("s").unwrap().child("k").unwrap().origin.to_string()
}

const FILES: &[(&str, &str)] = &[
    ("base/system/default/x.conf", "[s]\nk = base"),
    ("pushed/a/default/x.conf", "[s]\nk = a"),
    ("pushed/b/local/x.conf", "[s]\nk = b"),
    ("pushed/b/local/inputs.conf", "[script://./bin/run]"),
];

fn app(name: &str) -> Arc<Owner> {
    Layout::app_in("pushed", name)
}

#[test]
fn hosts_share_a_document_only_if_their_layouts_are_equal() {
    let (_folder, source) = source_of(FILES);
    let first = global(&source, vec![app("a")], "x");
    assert_eq!(winner(&first), "pushed/a/default/x.conf:2");
    assert_eq!(winner(&global(&source, vec![app("a"), app("b")], "x")), "pushed/b/local/x.conf:2");
    assert_eq!(winner(&global(&source, Vec::new(), "x")), "base/system/default/x.conf:2");
    assert!(Arc::ptr_eq(&first, &global(&source, vec![app("a")], "x")));
}

#[test]
fn an_app_ranks_and_runs_where_it_is_installed() {
    let (_folder, source) = source_of(FILES);
    assert!(global(&source, vec![app("b")], "inputs").root.child("script:///s/etc/apps/b/bin/run").is_some());
    let placements = &[Placement { written: Side::Local, installed: Side::Default }];
    let as_default = Owner { placements, ..Owner::clone(&app("b")) };
    assert_eq!(winner(&global(&source, vec![app("a"), as_default.into()], "x")), "pushed/a/default/x.conf:2");
    let switched_off = Owner { imposed_state: Some((false, Origin::new("classes", 1))), ..Owner::clone(&app("b")) };
    assert_eq!(winner(&global(&source, vec![switched_off.into()], "x")), "base/system/default/x.conf:2");
}
