//! The command line of `sieve-llc`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use regex_lite::Regex;
use sieve::{FileType, FloatAbi, FramePointer, MonitorOptions, OptLevel, RelocationModel};

const TARGET: &str = "Target";
const CODE: &str = "Code";
const EXPLAIN: &str = "Explanations";

/// Compiles LLVM text or bitcode to assembly or an object for AArch64 or Armv8.1-M.
///
/// An option takes one dash or two, and its value follows `=` or a space.
#[derive(Parser)]
#[command(name = "sieve-llc", version)]
pub struct CommandLine {
    /// A .ll or .bc file, or - for standard input
    #[arg(default_value = "-")]
    pub input: PathBuf,
    /// The output file, or - for standard output [default: the input with .s or .o]
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    pub filetype: Kind,
    /// 0 compiles fastest; 1, 2 and 3 all optimise fully
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
    /// The most threads to use [default: all cores, within a make or cargo jobserver]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Overrides the module's target triple
    #[arg(long, value_name = "TRIPLE", help_heading = TARGET)]
    mtriple: Option<String>,
    /// Overrides the architecture in the triple
    #[arg(long, value_name = "ARCH", help_heading = TARGET)]
    march: Option<String>,
    /// The processor for functions that name none; `help` lists them
    #[arg(long, value_name = "CPU", help_heading = TARGET)]
    pub mcpu: Option<String>,
    /// Turns features on and off, as in +sve2,-lse; `help` lists them
    #[arg(long, value_name = "FEATURES", help_heading = TARGET)]
    pub mattr: Vec<String>,
    /// Where Arm floating-point arguments go; the default follows the triple
    #[arg(long, value_name = "ABI", default_value = "default", help_heading = TARGET)]
    float_abi: Abi,
    /// The least SVE vector length, for functions without vscale_range
    #[arg(long, value_name = "BITS", value_parser = vector_bits, help_heading = TARGET)]
    pub aarch64_sve_vector_bits_min: Option<u32>,
    /// The greatest SVE vector length, for functions without vscale_range
    #[arg(long, value_name = "BITS", value_parser = vector_bits, help_heading = TARGET)]
    pub aarch64_sve_vector_bits_max: Option<u32>,

    /// Whether the code may be loaded at any address
    #[arg(long, value_name = "MODEL", default_value = "static", help_heading = CODE)]
    relocation_model: Model,
    /// Which functions keep a frame record, unless their attributes say
    #[arg(long, value_name = "WHICH", default_value = "none", help_heading = CODE)]
    frame_pointer: Frames,
    /// Gives each function a section of its own
    #[arg(long, help_heading = CODE)]
    function_sections: bool,
    /// Gives each variable a section of its own
    #[arg(long, help_heading = CODE)]
    data_sections: bool,
    /// Checks each function's machine code and register allocation
    #[arg(long, help_heading = CODE)]
    verify_machineinstrs: bool,
    /// Keeps rules from firing, to find the one behind a fault; -stats lists their names
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = CODE)]
    disable_rule: Vec<String>,

    /// Prints the time spent in each pass
    #[arg(long, help_heading = EXPLAIN)]
    time_passes: bool,
    /// Prints how often each rule fired
    #[arg(long, help_heading = EXPLAIN)]
    stats: bool,
    /// Prints each function after these passes; -time-passes lists their names
    #[arg(long, value_name = "PASSES", value_delimiter = ',', help_heading = EXPLAIN)]
    pub print_after: Vec<String>,
    /// Prints each function after every pass
    #[arg(long, help_heading = EXPLAIN)]
    print_after_all: bool,
    /// Draws each function's DAG after this pass, in dag.FUNCTION.dot for Graphviz
    #[arg(long, value_name = "PASS", help_heading = EXPLAIN)]
    pub dot_dag: Option<String>,
    /// Prints and draws only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = EXPLAIN)]
    pub filter_print_funcs: Vec<String>,
    /// Says what the passes that match did
    #[arg(long, value_name = "REGEX", help_heading = EXPLAIN)]
    pub pass_remarks: Option<Regex>,
    /// Says what the passes that match could not do
    #[arg(long, value_name = "REGEX", help_heading = EXPLAIN)]
    pub pass_remarks_missed: Option<Regex>,
    /// Says what the passes that match found out
    #[arg(long, value_name = "REGEX", help_heading = EXPLAIN)]
    pub pass_remarks_analysis: Option<Regex>,

    /// What messages call the input.
    #[arg(long, hide = true)]
    pub input_name: Option<String>,

    // These ask for what Sieve does anyway, or for something that changes no program.
    #[arg(long, hide = true, value_parser = ["small"])]
    code_model: Option<String>,
    #[arg(long, hide = true, value_parser = ["aapcs"])]
    target_abi: Option<String>,
    #[arg(long, hide = true, value_parser = ["on", "fast"])]
    fp_contract: Option<String>,
    #[arg(short = 'x', hide = true, value_parser = ["ir"])]
    language: Option<String>,
    #[arg(long, hide = true)]
    mtune: Option<String>,
    #[arg(long, hide = true)]
    asm_verbose: bool,
    #[arg(long, hide = true)]
    addrsig: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Kind {
    Asm,
    Obj,
    Null,
}

#[derive(Clone, Copy, ValueEnum)]
enum Abi {
    Default,
    Soft,
    Hard,
}

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    #[value(alias = "dynamic-no-pic")]
    Static,
    Pic,
}

#[derive(Clone, Copy, ValueEnum)]
enum Frames {
    All,
    NonLeaf,
    NonLeafNoReserve,
    Reserved,
    None,
}

/// Zero means that the length is not known.
fn vector_bits(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .ok()
        .filter(|bits| bits % 128 == 0 && *bits <= 2048)
        .ok_or("it must be a multiple of 128, at most 2048")
}

impl CommandLine {
    pub fn options(&self) -> sieve::Options {
        let remarks = [&self.pass_remarks, &self.pass_remarks_missed, &self.pass_remarks_analysis];
        sieve::Options {
            triple: self.mtriple.clone(),
            architecture: self.march.clone(),
            cpu: self.mcpu.clone(),
            features: self.mattr.join(","),
            float_abi: match self.float_abi {
                Abi::Default => None,
                Abi::Soft => Some(FloatAbi::Soft),
                Abi::Hard => Some(FloatAbi::Hard),
            },
            vector_bits: (self.aarch64_sve_vector_bits_min, self.aarch64_sve_vector_bits_max),
            opt_level: if self.level == 0 { OptLevel::None } else { OptLevel::Full },
            file_type: if self.filetype == Kind::Asm { FileType::Assembly } else { FileType::Object },
            relocation_model: match self.relocation_model {
                Model::Static => RelocationModel::Static,
                Model::Pic => RelocationModel::Pic,
            },
            frame_pointer: match self.frame_pointer {
                Frames::All => FramePointer::All,
                Frames::NonLeaf => FramePointer::NonLeaf,
                Frames::NonLeafNoReserve => FramePointer::NonLeafNoReserve,
                Frames::Reserved => FramePointer::Reserved,
                Frames::None => FramePointer::None,
            },
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            verify: self.verify_machineinstrs,
            threads: 1,
            monitor: MonitorOptions {
                time_passes: self.time_passes,
                stats: self.stats,
                remarks: remarks.iter().any(|pattern| pattern.is_some()),
                print_after_all: self.print_after_all,
                print_after: self.print_after.clone(),
                dot_dag: self.dot_dag.clone(),
                disabled_rules: self.disable_rule.clone(),
            },
        }
    }
}
