//! Reads and verifies modules, and prints how long each stage takes: `cargo run --example read FILE...`.

use std::time::{Duration, Instant};

use sieve_ir::{Body, Result, Verifier, verify_module};

fn timed<T>(total: &mut Duration, stage: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = stage();
    *total += start.elapsed();
    result
}

fn measure(input: Vec<u8>) -> Result<String> {
    let [mut open, mut read, mut verify] = [Duration::ZERO; 3];
    let (bytes, mut insts) = (input.len(), 0);
    let module = timed(&mut open, || sieve_llvm::read(input, &Default::default()))?;
    timed(&mut verify, || verify_module(&module))?;
    let (mut body, mut verifier) = (Body::default(), Verifier::default());
    for function in module.definitions() {
        timed(&mut read, || module.read_body(function, &mut body))?;
        timed(&mut verify, || verifier.verify_body(&module, function, &body))?;
        insts += body.inst_bound();
    }
    let each = |time: Duration| time.as_nanos() / insts.max(1) as u128;
    let rate = bytes as f64 / open.as_secs_f64() / 1e6;
    Ok(format!(
        "open {open:.1?} ({rate:.0} MB/s); {insts} instructions, each {} ns to read, {} ns to verify",
        each(read),
        each(verify)
    ))
}

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        match measure(std::fs::read(&path)?) {
            Ok(report) => println!("{path}: {report}"),
            Err(error) => println!("{path}: error at byte {}: {error}", error.offset().unwrap_or(0)),
        }
    }
    Ok(())
}
