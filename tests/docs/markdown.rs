//! The fenced blocks and the links of a page.

pub(crate) struct Block {
    pub(crate) line: usize,
    pub(crate) language: String,
    pub(crate) text: String,
}

pub(crate) fn blocks(page: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = (1..).zip(page.lines());
    while let Some((line, opening)) = lines.next() {
        let Some((indent, language)) = opening.split_once("```").filter(|(indent, _)| indent.trim().is_empty()) else {
            continue;
        };
        let inside = lines.by_ref().map(|(_, text)| text).take_while(|text| text.trim() != "```");
        let text = inside.map(|text| format!("{}\n", text.strip_prefix(indent).unwrap_or(text))).collect();
        blocks.push(Block { line, language: language.to_owned(), text });
    }
    blocks
}

pub(crate) fn linked_files(page: &str) -> impl Iterator<Item = &str> {
    let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
    targets.filter(|target| !target.is_empty() && !target.contains([':', ' ']))
}

impl Block {
    pub(crate) fn file_name(&self) -> Option<&str> {
        let line = self.text.lines().next()?;
        let name = line.strip_prefix(if line.ends_with(".cfg") { "# " } else { "// " })?;
        (name.contains('.') && !name.contains([' ', '/'])).then_some(name)
    }

    /// The file after the change that this `diff` block shows.
    pub(crate) fn applied_to(&self, file: &str) -> Result<String, String> {
        let without = |sign: char| -> String {
            let kept = self.text.lines().filter(|line| !line.starts_with(sign));
            kept.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
        };
        let (old, new) = (without('+'), without('-'));
        match file.matches(&old).count() {
            1 => Ok(file.replace(&old, &new)),
            count => Err(format!("the lines to change are in the file {count} times")),
        }
    }
}
