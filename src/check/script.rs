//! What a PHAVer script prints and writes, in source order among its results.

use std::collections::VecDeque;
use std::io;
use std::path::{Component, Path};

use surely_model::{Content, Diagnostic, Options, Output, Span};
use surely_project::{Destination, Product};

use super::Event;
use super::job::Bench;
use crate::arguments::Format;

/// Those that are still to come, by their position in the script. One with no destination prints on the screen.
pub(super) struct Commands(VecDeque<(usize, Option<Destination>)>);

impl Commands {
    /// Reports the files that cannot be written, before any work is done.
    pub(super) fn new(bench: &Bench) -> Self {
        let (arguments, mut pending) = (bench.plan.arguments, VecDeque::new());
        let outputs = bench.input.model.script.outputs.iter().enumerate();
        for (position, output) in outputs.filter(|_| arguments.properties.is_empty() && !bench.plan.is_for_folders) {
            match output.file.as_deref().map(Path::new) {
                None => pending.extend((arguments.format == Format::Human).then_some((position, None))),
                Some(_) if !bench.input.varied.is_empty() => {
                    bench.report([Diagnostic::warning("no-output", output.span, "a sweep writes no files")]);
                }
                Some(path) => {
                    let is_automata = matches!(output.content, Content::Automata(_));
                    let product = if is_automata { Product::Automata } else { Product::Printout };
                    match confine(path).and_then(|()| bench.plan.outputs.guard().claim(path, product)) {
                        Ok(destination) => pending.push_back((position, Some(destination))),
                        Err(error) => bench.report([cannot_write(output, &error)]),
                    }
                }
            }
        }
        Self(pending)
    }

    /// Carries out the commands before `place` or, with none, all that are left.
    pub(super) fn deliver(&mut self, bench: &mut Bench, place: Option<Span>) {
        let outputs = &bench.input.model.script.outputs;
        while let Some((position, destination)) =
            self.0.pop_front_if(|(next, _)| place.is_none_or(|place| outputs[*next].span < place))
        {
            let output = &outputs[position];
            let text = bench.run("output", &Options::default(), move |session, settings, budget| {
                session.output(position, settings, budget)
            });
            let mishap = match destination {
                None => text
                    .map(|text| bench.say(Event::Printed(text)))
                    .err()
                    .map(|cause| Diagnostic::warning("no-output", output.span, format!("nothing is printed: {cause}"))),
                Some(destination) => text
                    .map_err(io::Error::other)
                    .and_then(|text| bench.plan.outputs.guard().write(&destination, &text))
                    .err()
                    .map(|error| cannot_write(output, &error)),
            };
            bench.report(mishap);
        }
    }
}

fn cannot_write(Output { file, span, .. }: &Output, error: &io::Error) -> Diagnostic {
    let file = file.as_deref().unwrap_or_default();
    Diagnostic::error("cannot-write", *span, format!("cannot write `{file}`: {error}"))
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
