(comment) @comment
(number_literal) @constant.numeric

((identifier) @keyword
  (#any-of? @keyword
    "forall" "exists" "sum" "and" "or" "not" "imply"))

((identifier) @special
  (#any-of? @special
    "A" "E" "sup" "inf"))

((identifier) @constant.builtin
  (#any-of? @constant.builtin
    "true" "false" "deadlock"))
