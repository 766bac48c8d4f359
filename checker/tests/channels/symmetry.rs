//! Which families are found, and which differences keep two processes apart.

use surely_model::EngineChoice;

use crate::{brief, outcomes, read, settings};

/// The exchanges of neighbours that the proof of the only check uses.
#[track_caller]
fn swaps(text: &str) -> u64 {
    let mut settings = settings(EngineChoice::Polyhedra, true);
    let others = ["constraint-hull", "convex-hull", "location-graph", "intervals", "backward"];
    settings.techniques.extend(others.map(|name| (name.into(), false)));
    let outcome = outcomes(&read(text), &settings).remove(0).unwrap();
    assert_eq!(brief(&outcome), "true");
    outcome.stats.get("swaps").copied().unwrap_or(0)
}

const LOCK: &str = "typedef int[1,4] T; int owner;
    process P(const T id)
      clock x;
      A -> Ask | owner == 0 | | x = 0
      at Ask | x <= 2
      Ask -> Wait | | | owner = id, x = 0
      Wait -> Ask | owner == 0 | | x = 0
      Wait -> In | x > 2 && owner == id
      In -> A | | | owner = 0
    system P;
    A[] forall (i : T) forall (j : T) P(i).In && P(j).In imply i == j";

#[test]
fn a_plain_int_may_hold_process_numbers() {
    assert_eq!(swaps(LOCK), 3);
    assert_eq!(
        swaps(
            &LOCK
                .replace("int owner;", "int owner; bool is_free() { while (owner) return false; return true; }")
                .replace("owner == 0", "is_free()")
        ),
        3
    );
    assert_eq!(swaps(&LOCK.replace("x > 2", "x > 2 + (id == 4)")), 2);
}

const QUEUE: &str = "const int N = 4; typedef int[1,N] T; chan ask[T], leave[T]; urgent chan go[T];
    process Client(const T id)
      A -> Wait | | ask[id]!
      Wait -> In | | go[id]?
      In -> A | | leave[id]!
    process Server
      int[0,N] list[N + 1], length;
      void pop() { int i = 0; length--; while (i < length) { list[i] = list[i + 1]; i++; } list[i] = 0; }
      Free -> Free | | ask[e]? | list[length++] = e | e: T
      Busy -> Busy | | ask[e]? | list[length++] = e | e: T
      Free -> Busy | length > 0 | go[list[0]]!
      Busy -> Free | | leave[e]? | pop() | e: T
    system Client, Server;
    A[] (sum (i : T) Client(i).In) <= 1";

#[test]
fn a_queue_may_move_process_numbers_about() {
    assert_eq!(swaps(QUEUE), 3);
    assert_eq!(swaps(&QUEUE.replace("list[i] = 0;", "list[i] = 1;")), 2);
    let ring = QUEUE
        .replace("list[length++] = e", "list[(head + length) % N] = e, length++")
        .replace("list[0]]", "list[head]]")
        .replace("| pop()", "| head = (head + 1) % N, length--")
        .replace("], length;", "], length; int[0,N-1] head;");
    assert_eq!(swaps(&ring), 3);
}

#[test]
fn listeners_whose_updates_depend_on_their_order_stay_in_place() {
    let hearing = |update: &str| {
        swaps(&format!(
            "broadcast chan b; typedef int[0,2] T; T last; bool got[T];
            void note(T id) {{ for (i : T) if (i == id) last = i; }}
            process L(const T id)
              bool own; void flip() {{ for (i : T) own = !own; }}
              A -> B | | b? | {update}
            process S
              A -> B | | b!
            system L, S;
            A[] S.B imply forall (i : T) L(i).B"
        ))
    };
    assert_eq!(hearing("flip()"), 2);
    assert_eq!(hearing("note(id)"), 0);
}

#[test]
fn each_kind_of_difference_tells_two_processes_apart() {
    let pair = "chan c, d;
        process P
          A -> B | | c!
          at B urgent
          B -> A
        process Q
          A -> B | | d!
          at B  urgent
          B -> A
        process R
          A -> A | | c?
          A -> A | | d?
        system P, Q, R;
        A[] R.A";
    assert_eq!(swaps(pair), 1);
    for (old, new) in [
        ("chan c, d;", "chan c; urgent chan d;"),
        ("chan c, d;", "chan c; broadcast chan d;"),
        ("chan c, d;", "chan c, d; chan priority c < d;"),
        ("P, Q", "P < Q"),
        ("  urgent", " committed"),
    ] {
        assert_eq!(swaps(&pair.replace(old, new)), 0, "{new}");
    }
}
