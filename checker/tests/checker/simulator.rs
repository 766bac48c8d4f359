use surely_checker::Simulator;
use surely_engine::{Budget, Event, Finding};
use surely_model::Rational;

use crate::{claim, sure};

#[test]
fn random_runs_of_every_kind_replay() {
    for text in [
        include_str!("../../../examples/fischer.sure"),
        include_str!("../../../examples/tank.sure"),
        include_str!("../../../examples/retry.sure"),
        include_str!("../../../examples/backoff.sure"),
        include_str!("../../../examples/queue.sure"),
        include_str!("../../../examples/gambler.sure"),
        "model hybrid; real x = 1, y = 0; clock t; var code: 0..65535 = 0, high: bool = false;
        automaton A {
          flow x' in [-1, 1]; invariant 0 <= x <= 4 and y >= x - 2 and (code <= 3000 or t < 5);
          urgent when t >= 1 do t := 0, code := floor(1000 * x), y := ceil(x);
          priority 1 when t >= 1 / 2 and high != (x >= 1) do high := x >= 1;
          urgent when t <= 1 / 2 and x > 1 do y := floor(4 * x) - 20;
        }
        check never code > 4000;",
    ] {
        let model = sure(text);
        let simulator = Simulator::new(&model.networks[0]);
        let mut trace = simulator.start(&Budget::default()).unwrap();
        let steps = (0..40).take_while(|seed| simulator.random(&mut trace, *seed).unwrap()).count();
        let outcome = claim(&model, Finding::Number, Some(trace));
        assert!(steps > 0 && outcome.trace.is_some(), "{:?}", outcome.notes);
    }
}

#[test]
fn a_hybrid_model_offers_delays_and_the_jumps_after_them() {
    let model =
        sure("model hybrid; automaton A { real x = 0; flow x' in [1, 2]; invariant x < 6; when x >= 3 do x := 0; }");
    let simulator = Simulator::new(&model.networks[0]);
    let mut trace = simulator.start(&Budget::default()).unwrap();
    assert_eq!(simulator.delays(&trace).unwrap().to_string(), "(0, 6)");
    let earliest = simulator.moves(&trace).unwrap()[0].delay.clone().unwrap().event;
    assert_eq!(earliest, Event::Delay(Rational::new(3.into(), 2.into())));
    assert!(simulator.wait(&mut trace, &Rational::from_integer(6.into())).unwrap_err().contains("(0, 6)"));
    simulator.wait(&mut trace, &Rational::from_integer(4.into())).unwrap();
    assert_eq!(simulator.moves(&trace).unwrap()[0].delay, None);
}

#[test]
fn a_dtmc_shares_its_probability_between_enabled_edges() {
    let model =
        sure("model dtmc; var n: 0..3 = 0; automaton A { do n := 1; choose { 0.25: do n := 2; 0.75: do n := 3; } }");
    let simulator = Simulator::new(&model.networks[0]);
    let moves = simulator.moves(&simulator.start(&Budget::default()).unwrap()).unwrap();
    assert_eq!(moves.iter().map(|it| it.weight).collect::<Vec<_>>(), [0.5, 0.125, 0.375]);
}

#[test]
fn a_choice_leads_to_each_of_its_own_branches_and_no_other() {
    let model =
        sure("model mdp; var n: 0..3 = 0; automaton A { do n := 1; choose { 0.25: do n := 2; 0.75: do n := 3; } }");
    let simulator = Simulator::new(&model.networks[0]);
    let start = simulator.start(&Budget::default()).unwrap();
    let moves = simulator.moves(&start).unwrap();
    let mut counts = [0; 3];
    for seed in 0..200 {
        let mut trace = start.clone();
        simulator.choose(&mut trace, moves[1].choice, seed).unwrap();
        counts[moves.iter().position(|it| it.jump == trace.steps[0]).unwrap()] += 1;
    }
    assert!(counts[0] == 0 && (30..70).contains(&counts[1]), "{counts:?}");
}
