//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use surely_checker::shard::Shard;
use surely_lang::Notation;
use surely_model::{EngineChoice, Options};

const STATUS_HELP: &str = "\
Exit status:
  0  nothing is violated or unknown
  1  a check is violated, or not as expected
  2  there is an error in the input or the call, or a warning that is denied
  3  a check is unknown, and none is violated";

const CONVERT_STATUS_HELP: &str = "\
Exit status:
  0  the model and all its properties are converted
  2  nothing is written: there is an error, or the model has no counterpart
  3  the model is converted, but some property is left out";

/// Checks hybrid automata and Markov models written in .sure, PRISM, JANI, PHAVer, SpaceEx or UPPAAL
#[derive(Parser)]
#[command(name = "surely", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Answer the checks of a model, or of all models in a folder
    #[command(after_help = STATUS_HELP)]
    Check(Box<CheckArguments>),
    /// Combine the files that `check --shard` printed into the answers of a single run
    #[command(after_help = STATUS_HELP)]
    Merge(MergeArguments),
    /// Lay out .sure files in the standard way
    Fmt(FmtArguments),
    /// Write a PRISM model as one .sure file, or any Markov model as JANI, with its properties and the same answers
    #[command(after_help = CONVERT_STATUS_HELP)]
    Convert(ConvertArguments),
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted for editors that pass it
        #[arg(long)]
        stdio: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Worker,
}

#[derive(Args)]
pub(crate) struct MergeArguments {
    /// All shards of one run, in any order
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[arg(long, value_enum, default_value = "human")]
    pub format: Format,
}

#[derive(Args)]
pub(crate) struct FmtArguments {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Change nothing, and exit with 1 if a file would change
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub(crate) struct ConvertArguments {
    /// A model, and its property files unless `check` would find them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Give constants their values, as in N=3,P=0.5
    #[arg(long = "const", value_name = "VALUES")]
    pub constants: Vec<String>,
    /// What to write. By default it is what the name of the output ends in, or else sure
    #[arg(long, value_name = "NOTATION", value_parser = notation_parser())]
    pub to: Option<Notation>,
    /// Write to this new file, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

fn notation_parser() -> impl TypedValueParser<Value = Notation> {
    let named = |name: String| Notation::ALL.into_iter().find(|it| it.extension() == name).ok_or("no such notation");
    PossibleValuesParser::new(Notation::ALL.map(Notation::extension)).try_map(named)
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Human,
    Json,
    Sarif,
    Csv,
}

#[derive(Args)]
pub(crate) struct CheckArguments {
    /// A model and its companions (PRISM property files, PHAVer scripts, a SpaceEx configuration or UPPAAL
    /// queries), or folders
    #[arg(default_value = ".", value_name = "FILE|FOLDER")]
    pub files: Vec<PathBuf>,
    /// Answer only this check, or this family of checks; an index counts from 1
    #[arg(long = "property", value_name = "NAME|INDEX")]
    pub properties: Vec<String>,
    /// Set constants, as in N=3,P=0.5, or sweep them, as in N=2:10, P=0.1:0.1:0.9, R=1e-6:x10:1e-2 or K=1,4,16
    #[arg(long = "const", value_name = "VALUES")]
    pub constants: Vec<String>,
    /// Answer for a hybrid model in which time stops, although a check then sees only the states up to there
    #[arg(long)]
    allow_timelock: bool,
    /// Count only fair schedulers, which take each choice of a state that recurs again and again
    #[arg(long)]
    fair: bool,
    /// Exit with status 2 if there is any warning
    #[arg(long)]
    pub deny_warnings: bool,

    #[arg(long, value_enum, default_value = "human", help_heading = "Output")]
    pub format: Format,
    /// Also print the traces to the ends of each range, of expected violations, of every member of a family, and a run
    /// under each best scheduler
    #[arg(long, help_heading = "Output")]
    pub traces: bool,
    /// Also rank the constants by their influence on each number of a dtmc or ctmc
    #[arg(long, help_heading = "Output")]
    pub influence: bool,
    /// Also write one HTML page with the verdicts and their pictures
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub report: Option<PathBuf>,
    /// Write the proofs of a hybrid model's safety checks as SMT-LIB, for a solver such as z3 to confirm
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub certificate: Option<PathBuf>,
    /// Write the scheduler behind each `min` or `max` of an mdp, as .json or .csv
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub policy: Option<PathBuf>,

    /// Solve a Markov model, sample it, or solve it if it fits [default: auto]
    #[arg(long, value_parser = engines(), help_heading = "Probabilities")]
    engine: Option<EngineChoice>,
    /// The error: relative when solving [default: 1e-6], additive when sampling [default: 0.01]
    #[arg(long, value_name = "E", help_heading = "Probabilities")]
    epsilon: Option<f64>,
    /// The chance that a sampled answer misses its bounds [default: 0.01]
    #[arg(long, value_name = "D", help_heading = "Probabilities")]
    delta: Option<f64>,
    /// Sample to a relative error, for small probabilities
    #[arg(long, help_heading = "Probabilities")]
    relative: bool,
    /// The most steps in a sampled path [default: as many as needed]
    #[arg(long, value_name = "K", help_heading = "Probabilities")]
    depth: Option<u64>,
    /// The same seed gives the same numbers on any number of threads
    #[arg(long, value_name = "S", help_heading = "Probabilities")]
    seed: Option<u64>,
    /// Sample only share I of N, and print a partial result for `surely merge`
    #[arg(long, value_name = "I/N", value_parser = crate::shard::parse, help_heading = "Probabilities")]
    #[arg(conflicts_with_all = ["report", "certificate", "policy", "influence"])]
    pub shard: Option<Shard>,

    /// [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Limits")]
    pub threads: Option<u16>,
    /// The time for each check
    #[arg(long, value_name = "SECONDS", help_heading = "Limits")]
    timeout: Option<f64>,
    /// The memory for the whole run [default: half of what the machine or its container has, at most 8192]
    #[arg(long, value_name = "MB", help_heading = "Limits")]
    pub memory: Option<NonZeroUsize>,

    /// Turn techniques of the engines off; this changes the speed and never the verdict
    #[arg(long, value_name = "TECHNIQUES", value_parser = techniques(), value_delimiter = ',', hide_short_help = true)]
    pub without: Vec<String>,
    /// Turn techniques of the engines on, also those that --without names
    #[arg(long, value_name = "TECHNIQUES", value_parser = techniques(), value_delimiter = ',')]
    #[arg(hide_short_help = true, hide_possible_values = true)]
    pub with: Vec<String>,
}

fn engines() -> impl TypedValueParser<Value = EngineChoice> {
    PossibleValuesParser::new(EngineChoice::NAMES.map(|(name, _)| name))
        .map(|name| EngineChoice::named(&name).unwrap_or_default())
}

fn techniques() -> PossibleValuesParser {
    PossibleValuesParser::new(
        surely_checker::techniques().map(|(name, purpose)| PossibleValue::new(name).help(purpose)),
    )
}

impl CheckArguments {
    pub(crate) fn names_a_folder(&self) -> bool {
        self.files.iter().any(|path| path.is_dir())
    }

    pub(crate) fn options(&self) -> Options {
        let Self { engine, epsilon, delta, depth, seed, timeout, .. } = *self;
        let (relative, allow_timelock) = (self.relative.then_some(true), self.allow_timelock.then_some(true));
        Options {
            engine,
            epsilon,
            delta,
            depth,
            seed,
            timeout,
            relative,
            allow_timelock,
            fair: self.fair.then_some(true),
        }
    }
}
