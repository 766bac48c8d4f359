//! A short notation for UPPAAL's XML, with one item on each line.
//!
//! ```text
//! chan go[2];                               a declaration, global before the first process
//! process P(const int id)                   its first location is the initial one
//! at A committed | x <= 5                   a location, which need not be declared if it is plain
//! A -> B | x > 2 | go[i]! | x = 0 | i: T    guard, synchronisation, update and select
//! system P, Q;
//! E<> P.B => true                           a query, and what the test expects
//! ```

#[derive(Default)]
struct Template {
    head: String,
    declarations: String,
    /// Each name, with what its element holds besides.
    locations: Vec<(String, String)>,
    transitions: String,
}

fn escaped(text: &str) -> String {
    text.trim().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn labels<'a>(kinds: &[&str], texts: impl Iterator<Item = &'a str>) -> String {
    let given = kinds.iter().zip(texts).filter(|(_, text)| !text.trim().is_empty());
    given.map(|(kind, text)| format!("<label kind=\"{kind}\">{}</label>", escaped(text))).collect()
}

impl Template {
    fn location(&mut self, name: &str) -> usize {
        self.locations.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.locations.push((name.into(), String::new()));
            self.locations.len() - 1
        })
    }

    fn add(&mut self, line: &str) {
        let line = line.replace(" || ", " or ");
        let mut fields = line.split('|');
        match fields.next().unwrap().split_whitespace().collect::<Vec<_>>()[..] {
            ["at", name, ref kind @ ..] => {
                let (id, kind) = (self.location(name), kind.first().map(|kind| format!("<{kind}/>")));
                self.locations[id].1 = labels(&["invariant"], fields) + &kind.unwrap_or_default();
            }
            [source, "->", target] => {
                let (source, target) = (self.location(source), self.location(target));
                let labels = labels(&["guard", "synchronisation", "assignment", "select"], fields);
                self.transitions += &format!(
                    "<transition><source ref=\"l{source}\"/><target ref=\"l{target}\"/>{labels}</transition>\n"
                );
            }
            _ => self.declarations += &(escaped(&line) + "\n"),
        }
    }

    fn xml(&self) -> String {
        let (name, parameters) = self.head.trim_end_matches(')').split_once('(').unwrap_or((&self.head, ""));
        let location = |(id, (name, rest)): (usize, &(String, String))| {
            format!("<location id=\"l{id}\"><name>{name}</name>{rest}</location>\n")
        };
        format!(
            "<template><name>{name}</name><parameter>{}</parameter><declaration>{}</declaration>\n\
             {}<init ref=\"l0\"/>\n{}</template>\n",
            escaped(parameters),
            self.declarations,
            self.locations.iter().enumerate().map(location).collect::<String>(),
            self.transitions
        )
    }
}

pub(crate) fn xml(text: &str) -> String {
    let (mut globals, mut templates, mut system, mut queries) =
        (String::new(), Vec::<Template>::new(), String::new(), String::new());
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if !system.is_empty() {
            queries += &format!("<query><formula>{}</formula></query>\n", escaped(line.split(" => ").next().unwrap()));
        } else if line.starts_with("system ") {
            system = escaped(line);
        } else if let Some(head) = line.strip_prefix("process ") {
            templates.push(Template { head: head.into(), ..Template::default() });
        } else if let Some(template) = templates.last_mut() {
            template.add(line);
        } else {
            globals += &(escaped(line) + "\n");
        }
    }
    let templates: String = templates.iter().map(Template::xml).collect();
    format!(
        "<nta><declaration>{globals}</declaration>\n{templates}<system>{system}</system><queries>{queries}</queries></nta>"
    )
}
