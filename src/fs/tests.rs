//! The filesystem with no kernel and no watcher, so that only its own checks keep it right.

use proptest::prelude::*;

use super::*;

fn text(filesystem: &Filesystem, number: u64) -> Result<Vec<u8>, Failure> {
    filesystem.read(number, 0, usize::MAX, |bytes| bytes.map(<[u8]>::to_vec))
}

proptest! {
    #![proptest_config(crate::testing::seeded(8))]

    /// Each step rewrites the layer with a value of the same size, and may forget an inode that is held.
    #[test]
    fn a_held_inode_never_changes_and_a_forgotten_one_is_freed(steps in prop::collection::vec((0..4u8, any::<bool>()), 1..12)) {
        let etc = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(etc.path().join("system/local")).unwrap();
        let options = Options { allow_other: false, cache_size: 1 << 20 };
        let (filesystem, caller) = (Filesystem::new(crate::testing::engine(etc.path()), Monitor::new(None, None), options), Caller::this_process());
        let (global, mut held) = (filesystem.lookup(&caller, ROOT, "global", filesystem.moment()).unwrap().number, Vec::new());
        for (value, forgets) in steps {
            let content = format!("[s]\nk = {value}\n").into_bytes();
            std::fs::write(etc.path().join("system/local/x.conf"), &content).unwrap();
            prop_assert!(filesystem.lookup_warm(&caller, global, "x.conf").is_none());
            held.push((filesystem.lookup(&caller, global, "x.conf", filesystem.moment()).unwrap().number, content));
            for (number, content) in &held {
                prop_assert_eq!(text(&filesystem, *number), Ok(content.clone()));
            }
            if forgets {
                let (number, _) = held.remove(0);
                filesystem.forget(number, 1);
                prop_assert_eq!(text(&filesystem, number).is_ok(), held.iter().any(|(other, _)| *other == number));
            }
        }
    }
}

/// The kernel's sequence when a name that it has cached turns out to have a new version.
#[test]
fn a_version_that_is_forgotten_and_asked_for_at_once_is_not_built_again() {
    let engine = crate::testing::engine(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/splunk"));
    let filesystem =
        Filesystem::new(engine, Monitor::new(None, None), Options { allow_other: false, cache_size: 1 << 20 });
    let global = filesystem.lookup(&Caller::this_process(), ROOT, "global", filesystem.moment()).unwrap().number;
    let look_up = |name| filesystem.lookup(&Caller::this_process(), global, name, filesystem.moment()).unwrap();
    let first = look_up("inputs.conf");
    filesystem.forget(first.number, 1);
    assert!(Arc::ptr_eq(&first, &look_up("inputs.conf")));
    filesystem.forget(first.number, 1);
    look_up("props.conf");
    assert_eq!(Arc::strong_count(&first), 1);
}

#[test]
fn a_panic_fails_one_request_and_is_not_cached() {
    let engine = crate::testing::engine(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/splunk"));
    let filesystem =
        Filesystem::new(engine, Monitor::new(None, None), Options { allow_other: false, cache_size: 1 << 20 });
    let reader = filesystem.engine.source.reader();
    let (failed, record) = reader.recorded(|reader| {
        containment::contain_panic::<()>(reader, "global/x.conf", || {
            assert!(is_panic_contained());
            panic!("on purpose")
        })
    });
    assert!(failed.unwrap_err().to_string().starts_with("global/x.conf: effectivefs has a bug"));
    assert!(!is_panic_contained() && !filesystem.engine.source.reader().holds(&record));
    assert!(filesystem.lookup(&Caller::this_process(), ROOT, "global", filesystem.moment()).is_ok());
}
