//! Where the daemon's log goes.

use std::fs::OpenOptions;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Mutex;

use syslog_tracing::{Facility, Options, Syslog};
use tracing_subscriber::fmt;
use tracing_subscriber::fmt::time::FormatTime;

/// To `file` if there is one. Otherwise to stderr, or in the background to syslog, where journald finds it too.
pub fn start(file: Option<&Path>, is_detached: bool) -> io::Result<()> {
    let log = fmt().with_target(false);
    let syslog = || is_detached.then(|| Syslog::new(c"effectivefs", Options::LOG_PID, Facility::Daemon))?;
    match file {
        Some(file) => {
            log.with_writer(Mutex::new(OpenOptions::new().create(true).append(true).mode(0o600).open(file)?)).init()
        }
        None => match syslog() {
            Some(syslog) => log.without_time().with_writer(syslog).init(),
            None => log.with_writer(io::stderr).log_internal_errors(false).init(),
        },
    }
    Ok(())
}

/// The time now, as the log prints it.
pub fn timestamp() -> String {
    let mut text = String::new();
    let _ = fmt::time::SystemTime.format_time(&mut fmt::format::Writer::new(&mut text));
    text
}
