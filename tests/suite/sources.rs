//! Archives and git revisions.

use crate::support::{Scratch, assert_has};

const DIAG: &str = "-- diag/etc/system/local/x.conf\n[s]\nk = 1\n-- diag/etc/deployment-apps/d/apps/a/local/x.conf\n[s]\nk = no\n-- diag/log/a.log\ntext\n-- outside.conf\n[outside]";

#[test]
fn an_archive_is_read_whole_or_not_at_all() {
    let scratch = Scratch::new(DIAG);
    scratch.sh("tar -cf d.tar diag; gzip -k d.tar; head -c -9 d.tar.gz > cut.tar.gz; head -c 2048 d.tar > cut.tar; yes | head -c 9999 > junk.tar || true");
    for archive in ["d.tar", "d.tar.gz"] {
        assert_eq!(scratch.run(0, &format!("get --from {archive} global/x.conf '[s]k'")), "1\n");
        scratch.run(0, &format!("diff diag {archive}"));
    }
    for archive in ["cut.tar", "cut.tar.gz", "junk.tar"] {
        assert_has(&scratch.run(2, &format!("cat --from {archive} global/x.conf")), &[archive, "cut off"]);
    }
    let _mounted = scratch.mount("d.tar.gz");
    assert_eq!(scratch.read("mnt/global/x.conf"), "[s]\nk = 1\n");
}

#[test]
fn links_are_followed_inside_an_archive_and_never_out_of_it() {
    let scratch = Scratch::new(DIAG);
    scratch.sh("cd diag/etc/system; ln -s x.conf local/soft.conf; ln local/x.conf local/hard.conf; ln -s $HOME/outside.conf local/out.conf; ln -s ../../../../outside.conf local/up.conf");
    let ran = scratch.try_sh("tar -cf d.tar diag; effectivefs ls --from d.tar global; effectivefs cat --from d.tar global/soft.conf global/hard.conf");
    assert_eq!(ran.out, "hard.conf\nsoft.conf\nx.conf\n[s]\nk = 1\n[s]\nk = 1\n");
    assert_has(&ran.err, &["system/local/out.conf: the link leads out", "system/local/up.conf"]);
}

#[test]
fn every_system_can_come_from_an_archive_or_a_revision() {
    let scratch = Scratch::new("");
    scratch.sh("cp -r $REPOSITORY/examples/{splunk,stack,hiera,ansible} .; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm first");
    for (folder, options, file, edit) in [
        ("splunk", "", "system/local/inputs.conf", "index = edited"),
        ("stack", "", "hosts/web2.yaml", "edited: 1"),
        ("hiera/production", "--facts $HOME/hiera/facts", "data/common.yaml", "edited: 1"),
        ("ansible", "", "inventory/group_vars/web.yml", "edited: 1"),
    ] {
        scratch.sh(&format!("tar -czf a.tgz -C {folder}/.. $(basename {folder}); effectivefs diff a.tgz {folder} {options}; effectivefs diff git:HEAD:{folder} {folder} {options}"));
        let ran =
            scratch.try_sh(&format!("cd {folder}; echo '{edit}' >> {file}; effectivefs diff git:HEAD . {options}"));
        assert!(ran.status == 1 && ran.out.contains("edited"), "{ran:#?}");
    }
    assert_has(&scratch.run(2, "ls --from git:nope"), &["git:nope"]);
    assert_has(&scratch.run(2, "ls --from git:--output=x"), &["git:--output=x"]);
}

#[test]
fn links_in_an_archive_and_parts_in_a_path_have_limits() {
    let script = "import io, tarfile
def write(name, links):
    with tarfile.open(name, 'w:gz', compresslevel=1) as tar:
        file = tarfile.TarInfo('etc/system/local/x.conf'); file.size = 4 << 20
        tar.addfile(file, io.BytesIO(b'#' * file.size))
        for index, (kind, target) in enumerate(links):
            link = tarfile.TarInfo(f'etc/apps/a{index}/local/x.conf'); link.type, link.linkname = kind, target
            tar.addfile(link)
write('hard.tgz', [(tarfile.LNKTYPE, 'etc/system/local/x.conf')] * 1100)
write('long.tgz', [(tarfile.SYMTYPE, 'a/../' * 1000)])";
    let scratch =
        Scratch::new(&format!("-- script\n{script}\n-- etc/effective.toml\n[[view]]\npath = 'a.yaml'\nlayers = []"));
    scratch.sh("python3 script");
    assert_has(&scratch.run(2, "ls --from hard.tgz"), &["4 GiB"]);
    assert_has(&scratch.run(2, "ls --from long.tgz"), &["apps/a0/local/x.conf", "4095 bytes"]);
    assert_has(&scratch.run(2, &format!("cat {}x", "a/".repeat(60_000))), &["256 parts"]);
}
