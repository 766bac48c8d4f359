//! What is legal but is probably not meant.

use surely_model::Diagnostic;

use super::lower::Lowering;
use super::names::Space;
use super::system::Composition;
use crate::SymbolKind;
use crate::suggest::did_you_mean;

/// Looking for a misspelt partner compares all pairs of actions.
const MAX_COMPARED_ACTIONS: usize = 300;

impl<'a> Lowering<'a> {
    /// A model's labels and rewards are there for property files, which may be missing, so they are left alone.
    pub(super) fn warn_of_unused(&mut self) {
        let names = &mut self.names;
        for (symbol, _) in names.index.symbols.iter().zip(&names.used).filter(|(_, used)| !**used) {
            let what = match symbol.kind {
                SymbolKind::Constant => "constant",
                SymbolKind::Definition => "formula",
                SymbolKind::Label if symbol.span.file.0 > 0 => "label",
                SymbolKind::Variable if symbol.extent != symbol.span => "variable",
                _ => continue,
            };
            let warning =
                Diagnostic::warning("unused", symbol.span, format!("the {what} `{}` is never used", symbol.name));
            names.diagnostics.push(warning.with_fix(format!("Remove `{}`", symbol.name), symbol.extent, ""));
        }
    }

    /// An action of one module alone is a common way to name a command, so it draws a warning only when it looks like
    /// a misspelling of another module's.
    pub(super) fn warn_of_actions(&mut self, composition: &Composition<'a>) {
        let stem = |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
        for (action, groups) in &composition.visible {
            let Some(entry) = self.names.get(Space::Action, action) else { continue };
            let symbol = entry.symbol.0 as usize;
            let warning =
                |message: String| Diagnostic::warning("lonely-action", self.names.index.symbols[symbol].span, message);
            if groups.is_empty() {
                self.report(warning(format!(
                    "`{action}` never fires: the `system` block joins it with a part that lacks it"
                )));
            } else if let [group] = groups.as_slice()
                && let [(module, _)] = group.as_slice()
                && !self.names.used[symbol]
                && composition.visible.len() <= MAX_COMPARED_ACTIONS
            {
                let others = composition.visible.iter().filter(|(other, groups)| {
                    stem(other) != stem(action) && groups.iter().flatten().any(|(user, _)| user != module)
                });
                let warning = warning(format!("`{action}` never synchronises, since no other module uses it"));
                let warning = did_you_mean(warning, action, others.map(|(other, _)| *other));
                if !warning.fixes.is_empty() {
                    self.report(warning);
                }
            }
        }
    }
}
