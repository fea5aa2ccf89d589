//! Times the library on one function of 50 instructions, from text to an object, as a JIT would call it.
//!
//! `cargo run --release -p sieve --example latency`

use std::fmt::Write;
use std::time::Instant;

const RUNS: usize = 2000;

/// A loop that runs seven columns of a table through a hash.
fn source() -> String {
    let mut text = String::from(
        "define i32 @hash(ptr %rows, i64 %count) {\nentry:\n  br label %loop\nloop:\n  \
         %row = phi i64 [0, %entry], [%next, %loop]\n  %h0 = phi i32 [1, %entry], [%h7, %loop]\n  \
         %base = getelementptr [7 x i32], ptr %rows, i64 %row\n",
    );
    for column in 0..7 {
        let next = column + 1;
        writeln!(
            text,
            "  %at{column} = getelementptr i32, ptr %base, i64 {column}\n  %cell{column} = load i32, ptr %at{column}\n  \
             %mixed{column} = xor i32 %h{column}, %cell{column}\n  %spread{column} = mul i32 %mixed{column}, 16777619\n  \
             %high{column} = lshr i32 %spread{column}, 15\n  %h{next} = add i32 %spread{column}, %high{column}"
        )
        .expect("a string accepts any text");
    }
    text + "  %next = add i64 %row, 1\n  %done = icmp eq i64 %next, %count\n  br i1 %done, label %exit, label %loop\nexit:\n  ret i32 %h7\n}\n"
}

fn main() -> Result<(), sieve::Error> {
    let options = sieve::Options { triple: Some("aarch64-linux-gnu".into()), ..Default::default() };
    let mut times = Vec::with_capacity(RUNS);
    for text in std::iter::repeat_n(source(), RUNS) {
        let start = Instant::now();
        sieve::compile(text, &options)?;
        times.push(start.elapsed());
    }
    let first = times[0];
    times.sort();
    println!("first call {first:.0?}, median {:.0?}", times[RUNS / 2]);
    Ok(())
}
