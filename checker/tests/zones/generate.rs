//! Random networks of clocks, with each construct that the zones take.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flavour {
    /// With differences, bounds that vary, urgency, priorities, chance and invariants that are not convex.
    Steady,
    Pausing,
    Drifting,
    /// Three instances of one automaton.
    Symmetric,
}

struct Writer {
    random: TestRng,
    flavour: Flavour,
    /// Each model has few of the rare constructs, so that none hides the faults of another.
    rare: [u32; 2],
}

pub(crate) fn model(flavour: Flavour, seed: u64) -> String {
    let mut random =
        TestRng::from_seed(RngAlgorithm::ChaCha, &[seed.to_le_bytes(), [flavour as u8; 8], [0; 8], [0; 8]].concat());
    let rare = [random.next_u32() % 13, random.next_u32() % 13];
    Writer { random, flavour, rare }.model()
}

impl Writer {
    fn below(&mut self, count: u32) -> u32 {
        self.random.next_u32() % count
    }

    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.below(options.len() as u32) as usize]
    }

    fn uses(&mut self, construct: u32) -> bool {
        self.rare.contains(&construct) && self.below(3) == 0
    }

    fn clock(&mut self) -> &'static str {
        let flavour = self.flavour;
        match flavour {
            Flavour::Symmetric => "x",
            Flavour::Steady if self.uses(0) => "c[n]",
            _ => self.pick(&["c[0]", "c[1]", "c[2]"]),
        }
    }

    fn constant(&mut self) -> String {
        match self.below(5) {
            number if self.uses(1) && self.flavour != Flavour::Symmetric => format!("{number} + 2 * n"),
            number if self.uses(2) => format!("{number}.5"),
            number => number.to_string(),
        }
    }

    fn comparison(&mut self) -> String {
        let sign = self.pick(&["<", "<=", "<=", "==", ">=", ">=", ">"]);
        let flavour = self.flavour;
        match flavour {
            Flavour::Steady if self.uses(3) || self.uses(3) => {
                format!("{} {sign} {}", self.pick(&["c[0] - c[1]", "c[1] - c[2]", "c[2] - c[0]"]), self.constant())
            }
            _ => format!("{} {sign} {}", self.clock(), self.constant()),
        }
    }

    fn test(&mut self) -> String {
        let flavour = self.flavour;
        match flavour {
            Flavour::Symmetric => self.pick(&["n == 0", "n == i", "n != i"]).into(),
            _ => format!("n {} {}", self.pick(&["==", "!=", "<="]), self.below(3)),
        }
    }

    fn guard(&mut self) -> String {
        match self.below(6) {
            _ if self.uses(4) => format!("{} or not {}", self.comparison(), self.comparison()),
            0 => "true".into(),
            1 => self.test(),
            2 => format!("{} and {}", self.comparison(), self.test()),
            3 => format!("{} and {}", self.comparison(), self.comparison()),
            _ => self.comparison(),
        }
    }

    fn effect(&mut self, may_choose: bool, may_write: bool) -> String {
        let mut parts = Vec::new();
        if may_write && self.below(3) > 0 {
            let is_zero = self.flavour == Flavour::Drifting || !self.uses(5);
            let (clock, value) = (self.clock(), if is_zero { "0".into() } else { self.constant() });
            let is_conditional = clock != "c[n]" && self.uses(12);
            parts.push(format!(
                "{clock} := {}",
                if is_conditional { format!("if n == 0 then {value} else {clock}") } else { value }
            ));
        }
        if may_write && self.below(3) == 0 {
            let flavour = self.flavour;
            parts.push(match flavour {
                Flavour::Symmetric => self.pick(&["n := 0", "n := i"]).into(),
                _ if may_choose && self.uses(6) => "n := any in 0..1".into(),
                _ => self.pick(&["n := mod(n + 1, 3)", "n := 0", "n := 2 - n"]).to_string(),
            });
        }
        let effect = if parts.is_empty() { String::new() } else { format!("do {} ", parts.join(", ")) };
        format!("{effect}goto m{};", self.below(3))
    }

    fn edge(&mut self, is_first: bool) -> String {
        let urgent = if self.uses(7) { "urgent " } else { "" };
        let priority = if self.uses(8) { "priority 1 " } else { "" };
        let trigger = match self.below(6) {
            0 if self.flavour != Flavour::Symmetric => "on go ",
            _ if self.uses(9) => self.pick(&["emit call ", "on call "]),
            _ => "",
        };
        // Edges that fire together must not write one variable.
        let may_write = self.flavour == Flavour::Symmetric && trigger.is_empty()
            || trigger != "on call " && (is_first || trigger != "on go ");
        let effect = match self.uses(10) {
            true => {
                format!("choose {{ 0.5: {} 0.5: {} }}", self.effect(false, may_write), self.effect(false, may_write))
            }
            false => self.effect(true, may_write),
        };
        format!("    {urgent}{priority}{trigger}when {} {effect}\n", self.guard())
    }

    fn body(&mut self, is_first: bool) -> String {
        let mut text = String::new();
        for mode in 0..3 {
            let kind = if mode == 0 {
                "initial "
            } else if self.below(10) == 0 {
                "urgent "
            } else {
                ""
            };
            text += &format!("  {kind}mode m{mode} {{\n");
            if self.below(2) == 0 {
                let other = if self.uses(11) { format!(" or {}", self.comparison()) } else { String::new() };
                text += &format!(
                    "    invariant {} {} 1 + {}{other};\n",
                    self.clock(),
                    self.pick(&["<", "<=", "<="]),
                    self.constant()
                );
            }
            if self.flavour == Flavour::Pausing && is_first && mode > 0 {
                text += &format!(
                    "    flow {};\n",
                    self.pick(&[
                        "c[0]' == 0",
                        "c[0]' == 0",
                        "c[0]' == (if n == 0 then 1 else 0)",
                        "c[n]' == 0",
                        "n == 1 implies c[1]' == 0"
                    ])
                );
            }
            (0..=self.below(3)).for_each(|_| text += &self.edge(is_first));
            text += "  }\n";
        }
        text
    }

    fn model(&mut self) -> String {
        let mut text = String::from("model hybrid;\naction go;\nbroadcast action call;\n");
        let checks = if self.flavour == Flavour::Symmetric {
            text += &format!("var n: 0..3 = 0;\nautomaton A[i in 1..3] {{\n  clock x;\n{}}}\n", self.body(true));
            let late = format!("reachable exists(i in 1..3: A[i] in m1 and A[i].x > {} and n == i)", self.below(5));
            vec![
                "never count(i in 1..3: A[i] in m2) >= 2".into(),
                "never forall(i in 1..3: A[i] in m1)".into(),
                late,
                "never deadlock".into(),
            ]
        } else {
            let flow = match self.flavour {
                Flavour::Drifting => "  flow c[0]' in [0.5, 1]; flow c[1]' in [1, 1.5];\n",
                _ => "",
            };
            let start = self.pick(&["", "", " = k", " in [0, k / 2]"]);
            text += &format!(
                "var n: 0..2 = 0;\nclock c[k in 0..2]{start};\nautomaton A {{\n{flow}{}}}\nautomaton B {{\n{}}}\n",
                self.body(true),
                self.body(false)
            );
            let state = |this: &mut Self| format!("{} in m{}", this.pick(&["A", "B"]), this.below(3));
            let mut checks: Vec<String> =
                (0..3).map(|_| format!("never {} and {}", state(self), self.guard())).collect();
            checks.push("never A in m2 and B in m2".into());
            let value = self.pick(&["c[0]", "c[1]", "3 - 2 * c[2]", "n / 2"]);
            if self.flavour != Flavour::Steady {
                checks.push(format!("range({value} when {} and c[0] <= 6 and c[1] <= 6 and c[2] <= 6)", state(self)));
            } else {
                checks.extend([
                    format!("range({value} when {})", state(self)),
                    format!("never {} and deadlock", state(self)),
                ]);
            }
            checks
        };
        checks.iter().fold(text, |text, check| format!("{text}check {check} with {{ allow_timelock: true }};\n"))
    }
}
