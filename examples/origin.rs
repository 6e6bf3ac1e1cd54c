//! Prints a key's value and origin, and what it overrode.
//!
//!     cargo run --example origin -- examples/splunk global/inputs.conf '[monitor:///var/log/secure]index'

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [source, view, key] = &arguments[..] else { return Err("usage: origin SOURCE VIEW KEY".into()) };
    let view = effectivefs::Source::open(source)?.view(view)?;
    let setting = view.get(key)?.ok_or("the view has no such key")?;
    println!("{} from {}", setting.value(), setting.origin());
    for (loser, reason) in setting.overridden() {
        println!("  over {} from {} ({reason})", loser.value(), loser.origin());
    }
    Ok(())
}
