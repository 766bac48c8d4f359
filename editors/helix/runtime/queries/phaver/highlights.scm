(comment) @comment
(number_literal) @constant.numeric
(string_literal) @string

((identifier) @keyword
  (#any-of? @keyword
    "automaton" "end" "loc" "initially" "contr_var" "state_var" "input_var" "parameter" "synclabs"))

((identifier) @keyword.control
  (#any-of? @keyword.control
    "while" "wait" "when" "sync" "do" "goto" "ASAP"))

((identifier) @function.builtin
  (#any-of? @function.builtin
    "echo" "print" "reachable" "is_reachable" "is_empty" "contains" "is_intersecting" "intersection_assign"
    "difference_assign" "project_to" "initial_states" "get_invariants" "get_parameters"))

((identifier) @constant.builtin
  (#any-of? @constant.builtin
    "true" "false" "TAU"))
