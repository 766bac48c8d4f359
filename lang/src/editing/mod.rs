//! What the editor's features need to know of a language, beyond its tokens and its symbol index.

mod behind;
pub(crate) mod vocabulary;

pub use self::behind::Behind;
pub use self::vocabulary::{Names, Offer, Place, Vocabulary, Word};
use crate::SymbolKind;

#[derive(Clone, Copy)]
pub struct Editing {
    pub vocabulary: Vocabulary,
    /// Whether the tokens before the cursor leave an automaton open.
    pub is_inside_automaton: fn(Behind<'_>) -> bool,
    /// Whether the `detail` of a symbol is text in the language, which an editor can colour.
    pub details_are_code: bool,
    /// Whether the index has every use of a name, as renaming needs.
    pub indexes_uses: bool,
    /// The kinds whose names are written in quotes.
    pub quoted_kinds: &'static [SymbolKind],
    /// Declarations with one name, and kinds in one of these groups, are the same thing, whichever automata make them.
    pub shared_by_name: &'static [&'static [SymbolKind]],
    /// The signs that make a name a pattern, which matches parts of the names of modes.
    pub pattern_signs: &'static [char],
    /// Whether a constant is declared as `name = value;`, so that another value can be written there.
    pub constants_can_be_mended: bool,
    /// Whether a check means the same wherever it stands, and whatever other checks there are that it does not name.
    pub checks_stand_alone: bool,
    /// Whether each string is the path of a file that it imports.
    pub strings_are_imports: bool,
    /// Whether a line break in a companion means more than a blank.
    pub companions_are_read_by_line: bool,
}

impl Editing {
    /// Asks for nothing but what the tokens and the declarations give.
    pub const PLAIN: Self = Self {
        vocabulary: Vocabulary { groups: &[], offer: |_| vocabulary::NOTHING },
        is_inside_automaton: |_| false,
        details_are_code: false,
        indexes_uses: false,
        quoted_kinds: &[],
        shared_by_name: &[],
        pattern_signs: &[],
        constants_can_be_mended: false,
        checks_stand_alone: false,
        strings_are_imports: false,
        companions_are_read_by_line: false,
    };

    /// Which of the groups in `shared_by_name` has this kind.
    pub fn shared_sort(&self, kind: SymbolKind) -> Option<usize> {
        self.shared_by_name.iter().position(|group| group.contains(&kind))
    }
}
