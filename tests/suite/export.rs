use crate::support::{Scratch, assert_has};

const TREE: &str = "-- etc/system/local/x.conf\n[s]\nk = 1\n-- etc/apps/a/local/y.conf\n[t]";

#[test]
fn export_writes_private_files_and_keeps_them_current() {
    let scratch = Scratch::new(TREE);
    scratch.run(0, "export out");
    assert_eq!(
        scratch.sh("cat out/apps/a/x.conf; stat -c %a out out/global out/global/x.conf"),
        "[s]\nk = 1\n700\n700\n600\n"
    );
    scratch.write("out/global/notes.txt", "mine");
    scratch.sh("echo 'j = 2' >> etc/system/local/x.conf; rm etc/apps/a/local/y.conf; effectivefs export out global");
    assert_eq!(
        scratch.sh("ls out/global; cat out/global/x.conf out/apps/a/y.conf"),
        "notes.txt\nx.conf\n[s]\nj = 2\nk = 1\n[t]\n"
    );
}

#[test]
fn export_overwrites_nothing_that_it_did_not_write() {
    let scratch = Scratch::new(&format!("{TREE}\n-- foreign/global/y.conf\nmine\n-- elsewhere/keep"));
    assert_has(&scratch.run(2, "export foreign"), &["foreign/global/y.conf was not written by export"]);
    assert_eq!(scratch.list("foreign/global"), ["y.conf"]);
    scratch
        .sh("effectivefs export out; echo edited > out/global/x.conf; mkdir linked; ln -s ../elsewhere linked/global");
    scratch.run(2, "export out");
    scratch.run(2, "export linked");
    assert_eq!(
        (scratch.read("out/global/x.conf"), scratch.list("elsewhere")),
        ("edited\n".into(), vec!["keep".into()])
    );
    assert_has(&scratch.run(2, "export etc/out"), &["inside the source"]);
}

#[test]
fn a_ledger_of_the_first_format_still_opens() {
    let scratch = Scratch::new(TREE);
    scratch.write("out/global/x.conf", "");
    scratch.write("out/.effectivefs-export", "effectivefs export 1\n99aa06d3014798d86001c324468d497f global/x.conf\n");
    scratch.run(0, "export out global");
    assert_eq!(scratch.read("out/global/x.conf"), "[s]\nk = 1\n");
}

#[test]
fn nothing_is_written_where_the_source_would_read_it() {
    let scratch = Scratch::new("-- hosts/a.ini\nweb1\n-- p/hiera.yaml\nversion: 5\n-- nodes/n.json\n{}");
    for arguments in ["export . --from hosts", "export . --from p --facts nodes", "export hosts/out --from hosts"] {
        assert_has(&scratch.run(2, arguments), &["inside the source"]);
    }
    assert_eq!((scratch.list("hosts").len(), scratch.list("nodes").len()), (1, 1));
    scratch.sh("mkdir out; mkfifo out/.effectivefs-export");
    assert_has(&scratch.run(2, "export out --from hosts"), &["not a regular file"]);
}
