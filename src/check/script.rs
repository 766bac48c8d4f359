//! What a PHAVer script prints and writes, in source order among its results.

use std::collections::VecDeque;
use std::io;
use std::path::{Component, Path};

use surely_model::{Diagnostic, Options, Output, Span};

use super::job::Bench;
use super::plan::Plan;
use super::{Event, Input};
use crate::arguments::Format;

/// The commands that are still to come, by their position in the script.
pub(super) struct Outputs {
    pending: VecDeque<usize>,
    is_swept: bool,
}

impl Outputs {
    pub(super) fn new(input: &Input, plan: &Plan) -> Self {
        let (outputs, arguments) = (&input.model.script.outputs, plan.arguments);
        let is_wanted = |output: &Output| {
            arguments.properties.is_empty() && (output.file.is_some() || arguments.format == Format::Human)
        };
        let pending = (0..outputs.len()).filter(|position| is_wanted(&outputs[*position])).collect();
        Self { pending, is_swept: !input.varied.is_empty() }
    }

    /// Carries out the commands before `place` or, with none, all that are left.
    pub(super) fn deliver(&mut self, bench: &mut Bench, place: Option<Span>) {
        let outputs = &bench.input.model.script.outputs;
        while let Some(position) =
            self.pending.pop_front_if(|next| place.is_none_or(|place| outputs[*next].span < place))
        {
            let Output { file, span, .. } = &outputs[position];
            let compute = |bench: &mut Bench| {
                bench.run("output", &Options::default(), move |session, settings, budget| {
                    session.output(position, settings, budget)
                })
            };
            let mishap = match file {
                None => compute(bench)
                    .map(|text| bench.say(Event::Printed(text)))
                    .err()
                    .map(|cause| Diagnostic::warning("no-output", *span, format!("nothing is printed: {cause}"))),
                Some(_) if self.is_swept => Some(Diagnostic::warning("no-output", *span, "a sweep writes no files")),
                Some(file) => {
                    let path = Path::new(file);
                    let written = confine(path)
                        .and_then(|()| compute(bench).map_err(io::Error::other))
                        .and_then(|text| bench.write(path, &text));
                    written.err().map(|error| {
                        Diagnostic::error("cannot-write", *span, format!("cannot write `{file}`: {error}"))
                    })
                }
            };
            bench.report(mishap);
        }
    }
}

/// A script may come from anyone, so it writes only plain files that can be seen in or below the working folder.
fn confine(path: &Path) -> io::Result<()> {
    let refuse = |cause: &str| Err(io::Error::other(cause.to_owned()));
    let (path, working) = (std::path::absolute(path)?, std::env::current_dir()?.canonicalize()?);
    let resolved = match (path.symlink_metadata(), path.parent().zip(path.file_name())) {
        (Err(_), Some((folder, name))) => folder.canonicalize()?.join(name),
        _ => path.canonicalize()?,
    };
    let is_hidden = |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".");
    match resolved.strip_prefix(working) {
        Err(_) => refuse("a script writes only inside the working folder"),
        Ok(inner) if inner.components().any(is_hidden) => refuse("a script writes no hidden files"),
        Ok(_) if resolved.exists() && !resolved.is_file() => refuse("it is not a plain file"),
        Ok(_) => Ok(()),
    }
}
