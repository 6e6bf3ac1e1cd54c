//! Every speed target, as a ratio measured side by side. Run it with `scripts/bench`, which installs the rivals.

mod fleet;
mod measure;
mod nested;
mod scale;
mod splunk;
mod trees;

use std::process::ExitCode;

use measure::Bench;
use trees::Generator;

type Group = (&'static str, fn(&mut Bench));

const GROUPS: &[Group] = &[
    ("cold", splunk::cold),
    ("mount", splunk::mount),
    ("memory", splunk::memory),
    ("compare", splunk::compare),
    ("scale", scale::search_heads),
    ("shapes", scale::awkward_shapes),
    ("fleet", fleet::deployment_server),
    ("commit", fleet::one_line_commit),
    ("since", fleet::since),
    ("stack", nested::stack),
    ("hiera", nested::hiera),
    ("ansible", nested::ansible),
];

impl Bench {
    /// Makes the tree `name` in the scratch folder, unless an earlier group has.
    fn generate(&self, name: &str, make: impl FnOnce(&mut Generator)) {
        if !self.scratch.join(name).exists() {
            make(&mut Generator::new(&self.scratch.join(name), self.seed + name.bytes().map(u64::from).sum::<u64>()));
        }
    }
}

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let scratch = tempfile::Builder::new().disable_cleanup(std::env::var_os("KEEP").is_some()).tempdir().unwrap();
    let binary = std::env::var("EFFECTIVEFS").unwrap_or(env!("CARGO_BIN_EXE_effectivefs").into());
    let seed = std::env::var("SEED").map_or_else(|_| fastrand::u64(..100_000), |seed| seed.parse().unwrap());
    let mut bench = Bench { binary, scratch: scratch.path().to_owned(), seed, misses: 0 };
    println!("Seed {seed}, in {}", scratch.path().display());
    for (name, run) in GROUPS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n| {name} | Time | Against | Ratio | Must |\n|---|--:|--:|---|---|");
        run(&mut bench);
    }
    println!("\n{} targets missed", bench.misses);
    ExitCode::from(u8::from(bench.misses > 0))
}
