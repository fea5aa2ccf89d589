//! Build attributes, which tell the linker what an object needs and which conventions it follows.

use object::elf;
use sieve_emit::{Section, Sink};
use sieve_ir::Module;
use sieve_isa::Features;

use crate::{Arm, feature};

pub struct FloatUnit {
    pub name: &'static str,
    pub feature: &'static str,
    needs: Features,
    /// The value of `Tag_FP_arch`.
    architecture: u8,
}

/// The most capable first.
pub const FLOAT_UNITS: [FloatUnit; 6] = [
    FloatUnit { name: "fpv5-d16", feature: "fp-armv8d16", needs: feature::FP_ARMV8D16, architecture: 8 },
    FloatUnit { name: "fpv5-sp-d16", feature: "fp-armv8d16sp", needs: feature::FP_ARMV8D16SP, architecture: 8 },
    FloatUnit { name: "vfpv4-d16", feature: "vfp4d16", needs: feature::VFP4D16, architecture: 6 },
    FloatUnit { name: "fpv4-sp-d16", feature: "vfp4d16sp", needs: feature::VFP4D16SP, architecture: 6 },
    FloatUnit { name: "vfpv3-d16", feature: "vfp3d16", needs: feature::VFP3D16, architecture: 4 },
    FloatUnit { name: "vfpv3xd", feature: "vfp3d16sp", needs: feature::VFP2SP, architecture: 4 },
];

#[derive(Clone, Copy)]
enum Tag {
    CpuName = 5,
    CpuArch = 6,
    CpuArchProfile = 7,
    ThumbIsaUse = 9,
    FpArch = 10,
    R9Use = 14,
    WcharSize = 18,
    FpDenormal = 20,
    FpNumberModel = 23,
    AlignNeeded = 24,
    AlignPreserved = 25,
    EnumSize = 26,
    HardFpUse = 27,
    VfpArgs = 28,
    UnalignedAccess = 34,
    FpHalfExtension = 36,
    Fp16Format = 38,
    DspExtension = 46,
    MveArch = 48,
    PacExtension = 50,
    BtiExtension = 52,
}

/// A processor that has all of the architecture, and the value of `Tag_CPU_arch`.
fn architecture(features: Features) -> (&'static str, u8) {
    match () {
        () if features.has(feature::PACBTI) => ("cortex-m85", 21),
        () if features.has(feature::V8_1M_MAIN) => ("cortex-m55", 21),
        () if features.has(feature::V8M_MAIN) => ("cortex-m33", 17),
        () if features.has(feature::DSP) => ("cortex-m7", 13),
        () => ("cortex-m3", 10),
    }
}

fn numbers(
    arm: &Arm,
    module: &Module,
    features: Features,
    unit: Option<&FloatUnit>,
) -> impl Iterator<Item = (Tag, u8)> {
    let has = |feature| u8::from(features.has(feature));
    let flag = |name| module.int_flag(name).unwrap_or(0) as u8;
    let all = [
        (Tag::CpuArch, architecture(features).1),
        (Tag::CpuArchProfile, b'M'),
        (Tag::ThumbIsaUse, 2 + has(feature::V8M_MAIN)),
        (Tag::FpArch, unit.map_or(0, |unit| unit.architecture)),
        (Tag::R9Use, 3 * has(feature::RESERVE_R9)),
        (Tag::WcharSize, flag("wchar_size")),
        (Tag::FpDenormal, 1),
        (Tag::FpNumberModel, 3),
        (Tag::AlignNeeded, 1),
        (Tag::AlignPreserved, 1),
        (Tag::EnumSize, flag("min_enum_size").min(2)),
        (Tag::HardFpUse, u8::from(unit.is_some() && !features.has(feature::FP64))),
        (Tag::VfpArgs, arm.hard_float.into()),
        (Tag::UnalignedAccess, 1 - has(feature::STRICT_ALIGN)),
        (Tag::FpHalfExtension, has(feature::FP16)),
        (Tag::Fp16Format, 1),
        (Tag::DspExtension, has(feature::DSP | feature::V8M_MAIN)),
        (Tag::MveArch, has(feature::MVE) + has(feature::MVE_FP)),
        (Tag::PacExtension, 2 * has(feature::PACBTI)),
        (Tag::BtiExtension, 2 * has(feature::PACBTI)),
    ];
    all.into_iter()
}

pub fn write(arm: &Arm, sink: &mut dyn Sink, module: &Module, features: Features) {
    let unit = FLOAT_UNITS.iter().find(|unit| features.has(unit.needs));
    let numbers = numbers(arm, module, features, unit);
    let cpu = Some(&arm.cpu).filter(|cpu| *cpu != "generic");
    if sink.is_text() {
        write_directives(sink, features, unit);
        sink.directive(format_args!(".eabi_attribute\t{}, \"{}\"", Tag::CpuName as u8, cpu.map_or("", |cpu| cpu)));
        numbers.for_each(|(tag, value)| sink.directive(format_args!(".eabi_attribute\t{}, {value}", tag as u8)));
        return;
    }
    let mut body = cpu.map_or(Vec::new(), |cpu| [&[Tag::CpuName as u8], cpu.as_bytes(), &[0]].concat());
    body.extend(numbers.filter(|&(_, value)| value != 0).flat_map(|(tag, value)| [tag as u8, value]));
    let (vendor, file_tag, file_length) = (b"aeabi\0", 1, 5 + body.len() as u64);
    sink.section(&Section::new(&b".ARM.attributes"[..], elf::SHT_ARM_ATTRIBUTES, Default::default()));
    sink.bytes(b"A");
    sink.integer(4 + vendor.len() as u64 + file_length, 4);
    sink.bytes(vendor);
    sink.bytes(&[file_tag]);
    sink.integer(file_length, 4);
    sink.bytes(&body);
    sink.section(&Section::standard(".text"));
}

/// llvm-mc has no directive for some extensions, so a processor that has them all stands for the architecture. The
/// attributes that follow say what the code really needs.
fn write_directives(sink: &mut dyn Sink, features: Features, unit: Option<&FloatUnit>) {
    sink.directive(format_args!(".syntax\tunified"));
    sink.directive(format_args!(".cpu\t{}", architecture(features).0));
    if let Some(unit) = unit.filter(|_| !features.has(feature::V8_1M_MAIN)) {
        sink.directive(format_args!(".fpu\t{}", unit.name));
    }
    sink.directive(format_args!(".thumb"));
}
