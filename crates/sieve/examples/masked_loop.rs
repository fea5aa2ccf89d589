//! Builds `void twice(int *values, size_t count)` as one masked loop, and prints its assembly for SVE and for MVE.

use std::error::Error;

use sieve::ir::{Align, Builder, Flags, Intrinsic, Module, Type};
use sieve::{FileType, Options};

fn add_twice(module: &mut Module, vector: Type) -> Result<(), sieve::ir::Error> {
    let size = module.layout.pointer_int();
    let function = module.add_function("twice", Type::VOID, &[Type::PTR, size])?;
    let mut builder = Builder::new(module, function);
    let (values, count) = (builder.arg(0), builder.arg(1));
    let (entry, body, exit) = (builder.block(), builder.add_block(), builder.add_block());
    let (zero, mut step) = (builder.zero(size), builder.int(size, vector.lanes().into()));
    if vector.is_scalable() {
        let vscale = builder.intrinsic(Intrinsic::Vscale, size, &[]);
        step = builder.mul(step, vscale);
    }
    builder.jump(body);

    builder.switch_to(body);
    let index = builder.phi(size, &[(entry, zero)]);
    let mask = builder.intrinsic(Intrinsic::ActiveLaneMask, vector.mask_type(), &[index, count]);
    let (address, inactive) = (builder.gep(Type::I32, values, &[index]), builder.poison(vector));
    let old = builder.masked_load(address, Align::of_offset(4), mask, inactive);
    let new = builder.add(old, old);
    builder.masked_store(new, address, Align::of_offset(4), mask);
    let next = builder.add(index, step);
    builder.flagged(Flags::NUW, next);
    builder.add_incoming(index, body, next);
    let more = builder.icmp(sieve::ir::IntPredicate::Ult, next, count);
    builder.branch(more, body, exit);

    builder.switch_to(exit);
    builder.ret(None);
    let finished = builder.finish();
    module.set_body(function, finished);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    for (triple, features, vector) in [
        ("aarch64-linux-gnu", "+sve", Type::scalable(Type::I32, 4)),
        ("thumbv8.1m.main-none-eabihf", "+mve", Type::vector(Type::I32, 4)),
    ] {
        let options = Options {
            triple: Some(triple.into()),
            features: features.into(),
            file_type: FileType::Assembly,
            ..Options::default()
        };
        let mut module = sieve::new_module(&options)?;
        add_twice(&mut module, vector)?;
        println!("{}", String::from_utf8(sieve::compile_module(&module, &options)?.bytes)?);
    }
    Ok(())
}

#[test]
fn compiles_for_both_targets() -> Result<(), Box<dyn Error>> {
    main()
}
