//! Types with their sizes known. A value is a run of cells.

use std::rc::Rc;

use crate::SymbolId;

#[derive(Clone)]
pub(crate) enum Ty {
    /// Both ends included. A scalar set is one of these, from 0.
    Int(i32, i32),
    Bool,
    Clock,
    Channel {
        urgent: bool,
        broadcast: bool,
    },
    /// What symbolic queries leave out: doubles, hybrid clocks and strings. It has no cell.
    Ignored,
    Void,
    Array(Rc<Array>),
    Record(Rc<Record>),
}

pub(crate) struct Array {
    pub first: i32,
    pub count: u32,
    pub element: Ty,
    pub size: Size,
}

pub(crate) struct Record {
    pub fields: Vec<Field>,
    pub size: Size,
}

pub(crate) struct Field {
    pub name: String,
    pub symbol: SymbolId,
    pub ty: Ty,
    pub offset: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub cells: u32,
    /// The parts at all levels, which is the work of going through a value.
    pub parts: usize,
    pub depth: usize,
}

impl Ty {
    pub(super) const INT: Self = Self::Int(i16::MIN as i32, i16::MAX as i32);
    /// That of `const int`, and of every intermediate result.
    pub(super) const WIDE: Self = Self::Int(i32::MIN, i32::MAX);

    pub(super) fn array(element: Self, first: i32, count: u32) -> Self {
        let Size { cells, parts, depth } = element.size();
        let parts = parts.saturating_mul(count as usize).saturating_add(1);
        let size = Size { cells: cells.saturating_mul(count), parts, depth: depth + 1 };
        Self::Array(Rc::new(Array { first, count, element, size }))
    }

    pub(super) fn record(mut fields: Vec<Field>) -> Self {
        let mut size = Size { cells: 0, parts: 1, depth: 1 };
        for field in &mut fields {
            let own = field.ty.size();
            field.offset = size.cells;
            size.cells = size.cells.saturating_add(own.cells);
            size.parts = size.parts.saturating_add(own.parts);
            size.depth = size.depth.max(own.depth + 1);
        }
        Self::Record(Rc::new(Record { fields, size }))
    }

    pub(super) fn size(&self) -> Size {
        match self {
            Self::Array(array) => array.size,
            Self::Record(record) => record.size,
            Self::Ignored | Self::Void => Size { cells: 0, parts: 1, depth: 0 },
            _ => Size { cells: 1, parts: 1, depth: 0 },
        }
    }

    pub(super) fn cells(&self) -> u32 {
        self.size().cells
    }

    pub(super) fn is_composite(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Record(_))
    }

    /// The values of a whole number or a bool.
    pub(super) fn range(&self) -> Option<(i32, i32)> {
        match *self {
            Self::Int(low, high) => Some((low, high)),
            Self::Bool => Some((0, 1)),
            _ => None,
        }
    }

    /// Whether some part that is no array and no record is of this kind.
    pub(super) fn has(&self, is_wanted: fn(&Self) -> bool) -> bool {
        match self {
            Self::Array(array) => array.element.has(is_wanted),
            Self::Record(record) => record.fields.iter().any(|field| field.ty.has(is_wanted)),
            _ => is_wanted(self),
        }
    }

    pub(super) fn has_clocks(&self) -> bool {
        self.has(|ty| matches!(ty, Self::Clock))
    }

    pub(super) fn has_channels(&self) -> bool {
        self.has(|ty| matches!(ty, Self::Channel { .. }))
    }

    pub(super) fn has_ignored(&self) -> bool {
        self.has(|ty| matches!(ty, Self::Ignored))
    }

    /// The type of each cell.
    pub(super) fn cell_types(&self) -> Vec<Self> {
        match self {
            Self::Array(array) => {
                let element = array.element.cell_types();
                element.iter().cycle().take(array.size.cells as usize).cloned().collect()
            }
            Self::Record(record) => record.fields.iter().flat_map(|field| field.ty.cell_types()).collect(),
            Self::Ignored | Self::Void => Vec::new(),
            _ => vec![self.clone()],
        }
    }

    /// Adds the name of each cell of a value that has this name.
    pub(super) fn name_cells(&self, name: String, names: &mut Vec<String>) {
        match self {
            Self::Array(array) => (i64::from(array.first)..)
                .take(array.count as usize)
                .for_each(|index| array.element.name_cells(format!("{name}[{index}]"), names)),
            Self::Record(record) => {
                record.fields.iter().for_each(|field| field.ty.name_cells(format!("{name}.{}", field.name), names));
            }
            Self::Ignored | Self::Void => {}
            _ => names.push(name),
        }
    }

    /// Whether the cells of one can stand for those of the other. Ranges may differ, since each store is checked.
    pub(super) fn fits(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(own), Self::Array(other)) => {
                (own.first, own.count) == (other.first, other.count) && own.element.fits(&other.element)
            }
            (Self::Record(own), Self::Record(other)) => {
                let agree = |(own, other): (&Field, &Field)| own.name == other.name && own.ty.fits(&other.ty);
                own.fields.len() == other.fields.len() && own.fields.iter().zip(&other.fields).all(agree)
            }
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::Int(..) => "an integer".into(),
            Self::Bool => "a bool".into(),
            Self::Clock => "a clock".into(),
            Self::Channel { .. } => "a channel".into(),
            Self::Ignored => "a double".into(),
            Self::Void => "nothing".into(),
            Self::Array(array) => {
                let start = if array.first == 0 { String::new() } else { format!(" from index {}", array.first) };
                format!("an array of {}{start}, each {}", array.count, array.element.describe())
            }
            Self::Record(record) => {
                let names: Vec<_> = record.fields.iter().map(|field| field.name.as_str()).collect();
                format!("a struct of `{}`", names.join("`, `"))
            }
        }
    }
}
