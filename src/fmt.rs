//! `surely fmt`.

use std::path::PathBuf;
use std::slice;

use surely_lang::Language;

use crate::arguments::FmtArguments;
use crate::print::{self, complain};
use crate::status::Status;
use crate::texts::Texts;

pub(crate) fn run(arguments: &FmtArguments) -> Status {
    let status_of = |file| {
        format_file(file, arguments.check).unwrap_or_else(|problem| {
            complain(&problem);
            Status::Error
        })
    };
    arguments.files.iter().map(status_of).fold(Status::Fine, Status::max)
}

fn format_file(file: &PathBuf, only_check: bool) -> Result<Status, String> {
    let name = file.display();
    if surely_project::language(file, "") != Some(Language::Sure) {
        return Err(format!("cannot format {name}: only .sure files have a standard layout"));
    }
    let texts = Texts::load(slice::from_ref(file), Language::Sure)?;
    let text = &texts.sources[0].text;
    match surely_lang::format(text) {
        Ok(formatted) if formatted == *text => Ok(Status::Fine),
        Ok(_) if only_check => {
            print::remark(&format!("{name} is not formatted"));
            Ok(Status::Violated)
        }
        Ok(formatted) => match surely_project::rewrite(file, &formatted) {
            Ok(()) => Ok(Status::Fine),
            Err(error) => Err(format!("cannot write {name}: {error}")),
        },
        Err(mistakes) => {
            print::diagnostics(&texts, &mistakes);
            Ok(Status::Error)
        }
    }
}
