//! Life as a daemon.

use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use rustix::process::Signal;

use crate::support::{Scratch, assert_has};

const TREE: &str = "-- etc/system/local/x.conf\n[s]\nword\n-- mnt/.keep";

#[test]
fn a_signal_unmounts_and_exits_cleanly_even_with_a_file_open() {
    for signal in [Signal::TERM, Signal::INT] {
        let scratch = Scratch::new("-- etc/system/local/x.conf\n[s]");
        let mut mounted = scratch.mount("etc");
        let _open = std::fs::File::open(scratch.path("mnt/global/x.conf")).unwrap();
        mounted.signal(signal);
        assert!(mounted.daemon.wait().unwrap().success() && !mounted.is_listed());
    }
}

#[test]
fn in_the_background_it_answers_at_once_tells_systemd_and_keeps_logging() {
    let scratch = Scratch::new(TREE);
    let (systemd, mut message) = (UnixDatagram::bind(scratch.path("socket")).unwrap(), [0; 100]);
    systemd.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    let ran = scratch.try_sh("NOTIFY_SOCKET=$PWD/socket effectivefs mount etc mnt --log-file log; trap 'effectivefs unmount mnt' EXIT; cat mnt/global/x.conf; effectivefs mount etc mnt");
    assert_eq!((ran.status, &*ran.out), (2, "[s]\n"));
    assert_has(&ran.err, &["already mounted"]);
    assert_has(&scratch.read("log"), &["serving", "system/local/x.conf:2"]);
    let length = systemd.recv(&mut message).unwrap();
    assert!(message[..length].starts_with(b"READY=1"));
}

#[test]
fn the_mount_helper_takes_fstab_options() {
    let script = "ln -s \"$(command -v effectivefs)\" mount.fuse.effectivefs
        ./mount.fuse.effectivefs etc mnt -n -o rw,nofail,x-systemd.after=a,cache_size=64MiB,splunk_home=/s; trap 'effectivefs unmount mnt' EXIT
        cat mnt/global/x.btool; effectivefs status mnt";
    assert_has(&Scratch::new(TREE).sh(script), &["/s/etc/system/local/x.conf [s]", "of 64.0 MiB"]);
}

#[test]
fn the_mount_helper_behaves_as_mount_expects() {
    let scratch = Scratch::new("-- home/etc/system/local/x.conf\n[s]\n-- mnt/.keep");
    let script =
        "ln -s \"$(command -v effectivefs)\" mount.fuse.effectivefs; helper=\"./mount.fuse.effectivefs $PWD/home mnt\"
        $helper -f; [ ! -e mnt/global ]
        $helper -o bogus 2>/dev/null || echo refused
        $helper -sn -o nodiratime,lazytime,sync,bogus=1,cache_size=64MiB; trap 'effectivefs unmount mnt' EXIT
        $helper; $helper -o remount,ro; grep -cF \" $PWD/home \" /proc/self/mountinfo; effectivefs status mnt";
    assert_has(&scratch.sh(script), &["refused\n1\n", "of 64.0 MiB"]);
}

#[test]
fn a_signal_unmounts_after_a_folder_above_the_mount_is_renamed() {
    let scratch = Scratch::new(TREE);
    scratch.sh("mkdir -p a/m; effectivefs mount etc a/m --foreground & until [ -e a/m/global ]; do sleep 0.01; done
        mv a b; kill $!; wait $!; ! grep -F \"$PWD\" /proc/self/mountinfo");
}

#[test]
fn a_mounted_revision_outlives_its_terminal() {
    let scratch = Scratch::new(TREE);
    let script = "cd etc; git init -q; git add .; git -c user.name=t -c user.email=t@example.org commit -qm one
        trap 'effectivefs unmount ../mnt' EXIT
        setsid -w bash -c 'effectivefs mount git:HEAD ../mnt; trap \"\" HUP; kill -HUP 0'; cat ../mnt/global/x.conf";
    assert_eq!(scratch.sh(script), "[s]\n");
}

/// A private mount namespace gets a device node of its own, so the machine's stays as it is.
#[test]
#[ignore = "needs root, to become another user: scripts/test runs it"]
fn an_ordinary_user_mounts_through_fusermount3_or_is_told_what_to_do() {
    let scratch = Scratch::new(TREE);
    scratch.write("as-user", "./effectivefs mount etc mnt; trap './effectivefs unmount mnt' EXIT; cat mnt/global/x.conf; stat -c %u mnt/global/x.conf");
    // Copied once, since the first daemon may still be running from it when the second attempt starts.
    scratch.sh("cp \"$(command -v effectivefs)\" .; chown 65534 mnt; mkdir dev");
    let attempt = |mode: &str| {
        scratch.try_sh(&format!(
            "unshare -m bash -ec 'mount -t tmpfs none dev; mknod -m {mode} dev/fuse c 10 229
             mount --bind dev/fuse /dev/fuse; setpriv --reuid 65534 --regid 65534 --clear-groups bash -e as-user; ! grep -F \"$PWD/mnt\" /proc/self/mountinfo'"
        ))
    };
    let allowed = attempt("666");
    assert_eq!((allowed.status, &*allowed.out), (0, "[s]\n65534\n"), "{}", allowed.err);
    assert_has(&attempt("600").err, &["no access to /dev/fuse"]);
}
