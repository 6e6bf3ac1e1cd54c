//! A scratch folder, the binary in a cleared environment, and a mount that is always cleaned up.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_effectivefs");
pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Scratch {
    /// `tree` holds each file after a line `-- PATH`.
    pub fn new(tree: &str) -> Scratch {
        let scratch = Scratch(tempfile::tempdir().unwrap());
        scratch.chmod("", 0o755);
        scratch.add(tree);
        scratch
    }

    pub fn add(&self, tree: &str) {
        for file in format!("\n{tree}").split("\n-- ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            self.write(path, format!("{}\n", text.strip_suffix('\n').unwrap_or(text)));
        }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn list(&self, path: &str) -> Vec<String> {
        fs::read_dir(self.path(path)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    pub fn chmod(&self, path: &str, mode: u32) {
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn attribute(&self, path: &str, name: &str) -> Result<String, rustix::io::Errno> {
        let mut value = vec![0; 64 << 10];
        let length = rustix::fs::getxattr(self.path(path), name, &mut value[..])?;
        Ok(String::from_utf8_lossy(&value[..length]).into_owned())
    }

    pub fn attribute_names(&self, path: &str) -> Vec<String> {
        let mut names = vec![0; 64 << 10];
        let length = rustix::fs::listxattr(self.path(path), &mut names[..]).unwrap();
        String::from_utf8_lossy(&names[..length]).split_terminator('\0').map(str::to_owned).collect()
    }

    /// A shell in this folder, with `effectivefs` on its path. The source is `etc`, unless the line names another.
    pub fn shell(&self, line: &str) -> Command {
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.path(""))
            .env("LANG", "C.UTF-8")
            .env("EFFECTIVEFS_FROM", "etc")
            .env("REPOSITORY", REPOSITORY);
        command.current_dir(self.path("")).stdin(Stdio::null()).args(["-eo", "pipefail", "-c", line]);
        command
    }

    pub fn try_sh(&self, line: &str) -> Ran {
        let output = self.shell("exec timeout 120 bash -eo pipefail -c \"$0\"").arg(line).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let ran = self.try_sh(line);
        assert_eq!(ran.status, 0, "{line}: {ran:#?}");
        ran.out
    }

    /// Runs `effectivefs` with these arguments. Returns its stdout, or with status 2 its stderr.
    #[track_caller]
    pub fn run(&self, status: i32, arguments: &str) -> String {
        let ran = self.try_sh(&format!("effectivefs {arguments}"));
        assert_eq!(ran.status, status, "{arguments}: {ran:#?}");
        if status == 2 { ran.err } else { ran.out }
    }

    #[track_caller]
    pub fn json(&self, status: i32, arguments: &str) -> Value {
        serde_json::from_str(&self.run(status, arguments)).unwrap()
    }

    /// Each finding of `check` as `severity code origin`.
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        let report: Value =
            serde_json::from_str(&self.try_sh(&format!("effectivefs check --format json {arguments}")).out).unwrap();
        let line =
            |finding: &Value| ["severity", "code", "origin"].map(|field| finding[field].as_str().unwrap()).join(" ");
        let findings: Vec<String> = report["findings"].as_array().unwrap().iter().map(line).collect();
        let pages = fs::read_dir(Path::new(REPOSITORY).join("docs")).unwrap();
        let manual: String = pages.map(|page| fs::read_to_string(page.unwrap().path()).unwrap()).collect();
        findings
            .iter()
            .map(|finding| format!("`{}`", finding.split(' ').nth(1).unwrap()))
            .for_each(|code| assert!(manual.contains(&code), "the manual does not have {code}"));
        findings
    }

    /// Mounts at `mnt`. `arguments` start with the source.
    pub fn mount(&self, arguments: &str) -> Mounted {
        self.mount_for(arguments, Duration::from_secs(120))
    }

    /// A watchdog kills the daemon after `limit`, which frees any reader that hangs.
    pub fn mount_for(&self, arguments: &str, limit: Duration) -> Mounted {
        let _ = fs::create_dir(self.path("mnt"));
        let daemon =
            self.shell(&format!("exec effectivefs mount {arguments} mnt --foreground 2>>daemon.log")).spawn().unwrap();
        let (pid, (stop_watchdog, stopped)) = (Pid::from_child(&daemon), channel());
        std::thread::spawn(move || {
            (stopped.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)).then(|| kill_process(pid, Signal::KILL))
        });
        let mut mounted = Mounted { daemon, point: self.path("mnt"), _stop_watchdog: stop_watchdog };
        eventually("the mount answers", || {
            assert!(mounted.daemon.try_wait().unwrap().is_none(), "{}", self.read("daemon.log"));
            fs::read_dir(&mounted.point).is_ok_and(|mut entries| entries.next().is_some())
        });
        mounted
    }
}

pub struct Mounted {
    pub daemon: Child,
    point: PathBuf,
    _stop_watchdog: Sender<()>,
}

impl Mounted {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.daemon), signal).unwrap();
    }

    pub fn is_listed(&self) -> bool {
        fs::read_to_string("/proc/self/mountinfo").unwrap().contains(&format!(" {} ", self.point.display()))
    }

    /// A line of /proc/PID/status, such as VmHWM, in KiB.
    pub fn memory(&self, field: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.daemon.id())).unwrap();
        status.lines().find(|line| line.starts_with(field)).unwrap().split_whitespace().nth(1).unwrap().parse().unwrap()
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        let _ = self.daemon.kill().and_then(|()| self.daemon.wait());
        let _ = Command::new(BINARY).arg("unmount").arg(&self.point).output();
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

pub fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}
