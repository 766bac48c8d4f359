//! What the editor shows beside the verdicts.

use surely_checker::Session;
use surely_checker::narrate::Bystanders;
use surely_engine::Budget;
use surely_model::{EngineChoice, NetworkId};

use crate::{outcomes, read, settings};

const NETWORK: &str = "urgent chan u; chan low; chan priority low < default; clock x; int[0,9] v;
    void raise() { while (v < 3) v++; }
    process S
      at A | x <= 2
      A -> Atomic | x == 2 | | raise()
      at Atomic committed
      Atomic -> Ready | | | v = 1
      Atomic -> Outranked | | low!
      Ready -> End | | u!
      Ready -> Late | x > 2
      at End | x <= 4
    process R
      A -> B | | u?
      A -> A | | low?
      A -> Spied | v == 3
    system S, R;";

#[test]
fn dead_parts_and_ranges_follow_the_rules() {
    let (model, budget) = (read(NETWORK), Budget::default());
    let (network, mut session) = (&model.networks[0], Session::new(&model));
    let dead: Vec<_> = session.dead_parts(&budget).into_iter().map(|warning| warning.message).collect();
    assert_eq!(dead, ["Outranked", "Late", "Spied"].map(|name| format!("no run reaches the mode `{name}`")));
    let survey = session.survey(NetworkId(0), &budget).unwrap();
    let ranges = survey.ranges.iter().map(|it| format!("{} in {}", network.variable(it.variable).name, it.range));
    assert_eq!(ranges.collect::<Vec<_>>(), ["x in [0, 4]", "v in [0, 3]"]);
    assert!(survey.exact && survey.edges.len() == 4, "{survey:?}");
}

#[test]
fn a_listener_has_a_part_if_another_reads_what_it_stores() {
    let model = read(
        "broadcast chan b; int v, w;
        process S
          A -> B | | b!
        process First
          A -> B | | b? | v = 1
        process Second
          A -> B | | b? | w = v
        process Apart
          A -> B
        system S, First, Second, Apart;
        E<> w == 1",
    );
    let outcome = outcomes(&model, &settings(EngineChoice::Polyhedra, false)).remove(0).unwrap();
    let idle = Bystanders::of(&model.networks[0], &model.checks[0], &outcome).automata;
    assert_eq!(idle.into_iter().map(|id| model.networks[0].automaton(id).name.as_str()).collect::<Vec<_>>(), ["Apart"]);
}
