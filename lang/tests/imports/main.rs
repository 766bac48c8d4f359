//! The PHAVer and SpaceEx readers, driven through the public interface. What their models mean is tested with the
//! hybrid checker.

mod index;
mod phaver;
mod spaceex;

use surely_lang::{Language, Reading, Request, Source};
use surely_model::STACK_BYTES;

fn read_with(language: Language, texts: &[&str], constants: &[(&str, &str)]) -> Reading {
    let source = |text: &&str| Source { name: "test".into(), language, text: text.to_string() };
    let sources: Vec<_> = texts.iter().map(source).collect();
    let constants: Vec<_> = constants.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let reader = move || surely_lang::read(Request { sources: &sources, constants: &constants, full_index: true });
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(reader);
    thread.expect("a thread starts").join().expect("no reader panics")
}

/// A text to make mistakes in.
struct Sample {
    language: Language,
    files: &'static [&'static str],
}

impl Sample {
    fn edited(&self, old: &str, new: &str) -> Vec<String> {
        assert!(self.files.iter().any(|text| text.contains(old)), "the sample has no `{old}`");
        self.files.iter().map(|text| text.replacen(old, new, 1)).collect()
    }

    fn read(&self, files: &[String]) -> Reading {
        read_with(self.language, &files.iter().map(String::as_str).collect::<Vec<_>>(), &[])
    }

    /// In each case the first text is replaced by the second, where `«…»` marks the place of the one diagnostic other
    /// than `unused`. The third is its code and a part of its message or help. Its first fix must leave no error.
    #[track_caller]
    fn expect(&self, cases: &[[&str; 3]]) {
        let failures: Vec<String> = cases.iter().filter_map(|case| self.failure(*case)).collect();
        assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    }

    fn failure(&self, [old, new, wanted]: [&str; 3]) -> Option<String> {
        let (marked, mut files) = (self.edited(old, new), self.edited(old, &new.replace(['«', '»'], "")));
        let (code, words) = wanted.split_once(": ").expect("a code comes first");
        let mut found = self.read(&files).diagnostics;
        found.retain(|diagnostic| diagnostic.code != "unused" || code == "unused");
        let shown: String = new.chars().take(200).collect();
        let [only] = found.as_slice() else { return Some(format!("{shown}: {found:?}")) };
        let (file, range) = (only.span.file.0 as usize, only.span.range());
        let place = &files[file][range.clone()];
        let is_placed = !new.contains('«')
            || marked[file] == format!("{}«{place}»{}", &files[file][..range.start], &files[file][range.end..]);
        let said = format!("{} {}", only.message, only.help.as_deref().unwrap_or_default());
        if !is_placed || only.code != code || !said.contains(words) {
            return Some(format!("{shown}: at `{place:.80}`, {}: {said}", only.code));
        }
        for (span, text) in only.fixes.first()?.edits.iter().rev() {
            files[span.file.0 as usize].replace_range(span.range(), text);
        }
        let mended = self.read(&files);
        mended.model.is_none().then(|| format!("{shown}: its fix leaves {:?}", mended.diagnostics))
    }
}
