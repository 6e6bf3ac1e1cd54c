//! Times two things in turns, so that both meet the same noise, and prints their medians and ratio.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const BUDGET: Duration = Duration::from_secs(2);
/// So many runs, if they fit in so long. A median of five swings widely where a slow rival allows no more in the budget.
const RUNS: [(usize, Duration); 3] = [(5, Duration::MAX), (25, Duration::from_secs(12)), (500, BUDGET)];

pub enum Target {
    /// The second must take at least this many times as long as the first.
    Faster(f64),
    /// The first may take at most this many times as long as the second.
    Within(f64),
    None,
}

pub struct Bench {
    pub binary: String,
    pub scratch: PathBuf,
    pub seed: u64,
    pub misses: usize,
}

impl Bench {
    /// Words are split at spaces, and `effectivefs` is the binary under test.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace().map(|word| if word == "effectivefs" { &self.binary } else { word });
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(&self.scratch).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub fn commands(&mut self, title: &str, target: Target, first: &str, second: &str) {
        let (mut first, mut second) = (self.command(first), self.command(second));
        self.compare(title, target, || time(&mut first), || time(&mut second));
    }

    pub fn compare(
        &mut self,
        title: &str,
        target: Target,
        mut first: impl FnMut() -> Duration,
        mut second: impl FnMut() -> Duration,
    ) {
        let (_, _, began) = (first(), second(), Instant::now());
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        while RUNS.iter().any(|(runs, within)| firsts.len() < *runs && began.elapsed() < *within) {
            // A few in a row, so that a slow rival does not leave the other with cold caches every time.
            for _ in 0..if began.elapsed() < BUDGET / 4 { 3 } else { 1 } {
                firsts.push(first());
            }
            seconds.extend((seconds.len()..firsts.len()).map(|_| second()));
        }
        let [first, second] = [firsts, seconds].map(|mut times| {
            times.sort();
            times[times.len() / 2].as_secs_f64() * 1000.0
        });
        let (ratio, must, holds) = match target {
            Target::Faster(times) => {
                (format!("{:.0} times as fast", second / first), times.to_string(), second / first >= times)
            }
            Target::Within(times) => {
                (format!("{:.2} times the time", first / second), times.to_string(), first / second <= times)
            }
            Target::None => (format!("{:.2} times the time", first / second), String::new(), true),
        };
        self.row(title, &format!("{first:.3} ms | {second:.3} ms | {ratio}"), &must, holds);
    }

    pub fn row(&mut self, title: &str, figures: &str, must: &str, holds: bool) {
        self.misses += usize::from(!holds);
        println!("| {title} | {figures} | {must}{} |", if holds { "" } else { " **missed**" });
    }

    pub fn mount(&self, source: &str, name: &str) -> Mounted {
        let point = self.scratch.join(name);
        std::fs::create_dir_all(&point).unwrap();
        let mut daemon = self.command(&format!("effectivefs mount {source} {name} --foreground")).spawn().unwrap();
        while std::fs::read_dir(&point).map_or(true, |mut entries| entries.next().is_none()) {
            assert!(daemon.try_wait().unwrap().is_none(), "can't mount {source}");
            std::thread::sleep(Duration::from_micros(100));
        }
        Mounted { daemon, point }
    }
}

/// Status 1 is an answer too.
pub fn time(command: &mut Command) -> Duration {
    clock(|| assert!(matches!(command.status().map(|status| status.code()), Ok(Some(0 | 1))), "{command:?} failed"))
}

pub fn clock<T>(work: impl FnOnce() -> T) -> Duration {
    let began = Instant::now();
    let _kept = work();
    began.elapsed()
}

pub struct Mounted {
    daemon: Child,
    pub point: PathBuf,
}

impl Mounted {
    pub fn peak_mebibytes(&self) -> u64 {
        let status =
            std::fs::read_to_string(Path::new("/proc").join(self.daemon.id().to_string()).join("status")).unwrap();
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok())
            .unwrap()
            / 1024
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.daemon), rustix::process::Signal::TERM)
            .unwrap();
        self.daemon.wait().unwrap();
    }
}
