"""Large and absurd files in each language, as functions of their size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

# `read` has no error, `error` has some, and `limit` is refused by the name of a limit.
Outcome = Literal["read", "error", "limit"]
Files = dict[str, str]


@dataclass(frozen=True)
class Shape:
    name: str
    outcome: Outcome
    size: int
    files: Callable[[int], Files]


def each(count: int, template: str, separator: str = "") -> str:
    """The template for 1 to `count`, with `@` for the number and `#` for the one before."""
    return separator.join(template.replace("@", str(i)).replace("#", str(i - 1)) for i in range(1, count + 1))


def nested(depth: int, opening: str, inside: str, closing: str) -> str:
    return opening * depth + inside + closing * depth


def sure(text: str) -> Files:
    return {"m.sure": f"model mdp;\nvar x: 0..1 = 0;\n{text}"}


STATION = """/// Sends when its buffer fills.
automaton Station@ {
  var load: 0..8 = 0;
  def full = load >= 6;

  initial mode waiting {
    when load < 8 do load := load + 1;
    when full and x == 0 do x := 1 goto sending;
  }
  mode sending {
    when load > 0 choose { 0.9: do load := load - 1; 0.1: skip; }
    when load == 0 do x := 0 goto waiting;
  }
}
"""

SURE = [
    Shape("ordinary", "read", 25_000, lambda n: sure(each(n, STATION))),
    Shape("sum", "read", 100_000, lambda n: sure(f"check range(x{' + 2 * x' * n});")),
    Shape("modes", "read", 100_000, lambda n: sure(f"automaton A {{ initial {each(n, 'mode m@ { goto m1; }')} }}")),
    Shape("members", "read", 100_000, lambda n: sure(f"var e: {{{each(n, 'm@', ', ')}}} = m1;")),
    Shape("unused names", "read", 100_000, lambda n: sure(each(n, "const c@ = 1;\n"))),
    Shape("long name", "read", 10_000_000, lambda n: sure(f"const {'c' * n} = 1;")),
    Shape("unknown names", "error", 100_000, lambda n: sure(each(n, "const c@ = d@;\n"))),
    Shape("errors on one line", "error", 100_000, lambda n: sure(each(n, "const c@ = d@; "))),
    Shape("broken statements", "error", 100_000, lambda n: sure(each(n, "const c@ = 1 +\n"))),
    Shape("stray signs", "error", 1_000_000, lambda n: sure("$ & }" * n)),
    Shape("brackets", "limit", 1_000_000, lambda n: sure(f"const N = {nested(n, '(', '1', ')')};")),
    Shape("blocks", "limit", 100_000, lambda n: sure(f"automaton A {{ {nested(n, 'for i in 1..1 {', '', '}')} }}")),
    Shape("digits", "limit", 1_000_000, lambda n: sure(f"const N = {'9' * n};")),
    Shape("power", "limit", 10**9, lambda n: sure(f"const N = pow(7, {n});")),
    Shape("squaring", "limit", 99, lambda n: sure("const c0 = 3;" + each(n, "const c@ = c# * c#;"))),
    Shape("harmonic sum", "limit", 1_000_000, lambda n: sure(f"const H = sum(i in 1..{n}: 1 / i);")),
    Shape("family", "limit", 10**9, lambda n: sure(f"automaton A[1..{n}] {{}}")),
    Shape("array", "limit", 10_000, lambda n: sure(f"var a[1..{n}, 1..{n}]: bool = true;")),
    Shape("loops", "limit", 10_000, lambda n: sure(f"automaton A {{ for i in 1..{n}, j in 1..{n} {{ skip; }} }}")),
    Shape("binder", "limit", 10_000, lambda n: sure(f"check never exists(i in 1..{n}, j in 1..{n}: x > i + j);")),
    Shape("doubling", "limit", 99, lambda n: sure(f"def f0 = x; {each(n, 'def f@ = f# + f#;')} check range(f{n});")),
    Shape("chain", "limit", 100_000, lambda n: sure(f"def f0 = x; {each(n, 'def f@ = abs(f#);')} check range(f{n});")),
]


def prism(text: str, properties: str = "") -> Files:
    model = {"m.prism": f"mdp\nmodule m0 x0 : [0..1]; [] x0 = 0 -> (x0' = 1); endmodule\n{text}"}
    return model | {"m.props": properties} if properties else model


MODULE = """// Sends when its buffer fills.
module station@
  load@ : [0..8] init 0;
  busy@ : bool init false;
  [] !busy@ & load@ < 8 -> (load@' = load@ + 1);
  [start@] !busy@ & load@ >= 6 & x0 = 0 -> (busy@' = true);
  [] busy@ & load@ > 0 -> 0.9 : (load@' = load@ - 1) + 0.1 : true;
  [] busy@ & load@ = 0 -> (busy@' = false);
endmodule
"""


def label(condition: str, declarations: str = "") -> Files:
    return prism(f'{declarations}label "l" = {condition};', 'Pmax=? [ F "l" ]')


def command(updates: str) -> Files:
    return prism(f"module m y : [0..1]; [] true -> {updates}; endmodule")


PRISM = [
    Shape("ordinary", "read", 25_000, lambda n: prism(each(n, MODULE))),
    Shape("sum", "read", 100_000, lambda n: label(f"x0{' + 2 * x0' * n} > 0")),
    Shape("disjunction", "read", 100_000, lambda n: label(each(n, "x0 = @", " | "))),
    Shape("updates", "read", 100_000, lambda n: command(each(n, f"1/{n} : (y' = 1)", " + "))),
    Shape("renamings", "read", 100_000, lambda n: prism(each(n, "module m@ = m0 [x0 = x@] endmodule\n"))),
    Shape("labels", "read", 100_000, lambda n: prism(each(n, 'label "l@" = x0 = 0;\n'))),
    Shape("long name", "read", 10_000_000, lambda n: prism(f"const int {'c' * n} = 1;")),
    Shape("unknown names", "error", 100_000, lambda n: prism(each(n, "const int c@ = d@;\n"))),
    Shape("errors on one line", "error", 100_000, lambda n: prism(each(n, "const int c@ = d@; "))),
    Shape("broken statements", "error", 100_000, lambda n: prism(each(n, "const int c@ = 1 +\n"))),
    Shape("broken properties", "error", 10_000, lambda n: prism("", each(n, "Pmax=? [ F d@ ];\n"))),
    Shape("stray signs", "error", 1_000_000, lambda n: prism("$ & }" * n)),
    Shape("brackets", "limit", 1_000_000, lambda n: label(nested(n, "(", "true", ")"))),
    Shape("negations", "limit", 1_000_000, lambda n: label("!" * n + "true")),
    Shape("conditionals", "limit", 1_000_000, lambda n: label("x0 = 0 ? true : " * n + "true")),
    Shape("implications", "limit", 1_000_000, lambda n: label("x0 = 0 => " * n + "true")),
    Shape("quotients", "limit", 1_000_000, lambda n: label("x0 / " * n + "2 > 0")),
    Shape("operators", "limit", 1_000_000, lambda n: prism("", nested(n, "P>0 [ F ", "true", " ]"))),
    Shape("paths", "limit", 1_000_000, lambda n: prism("", f"Pmax=? [ {'X ' * n}true ]")),
    Shape("system", "limit", 1_000_000, lambda n: prism(f"system {nested(n, '(', 'm0', ')')} endsystem")),
    Shape("digits", "limit", 1_000_000, lambda n: prism(f"const double N = 0.{'9' * n};")),
    Shape("doubling", "limit", 99, lambda n: label(f"f{n} > 0", "formula f0 = x0;" + each(n, "formula f@ = f# + f#;"))),
    Shape("chain", "limit", 100_000, lambda n: label(f"f{n} > 0", "formula f0 = x0;" + each(n, "formula f@ = -f#;"))),
]

STILL = "loc l0: while true wait { x' == 0 };"
LOCATION = """loc l@: while 0 <= x & x <= @ & x - y <= 3 wait { 1 <= x' <= 2 & y' == 1 };
  when x >= 1 & y >= 2 sync a do { x' == 0 & y' == y } goto l#;
  when x - y <= 2 sync a do { x' == x & y' == 0 } goto l@;
"""
QUERY = "r = s.reachable; r.is_empty;"


def phaver(body: str = "", script: str = "", before: str = "", variables: str = "") -> Files:
    head = f"automaton s contr_var: x, y{variables}; synclabs: a;"
    model = f"{before}{head}\n{STILL}\n{body}\ninitially: l0 & x == 0 & y == 0; end\n"
    return {"m.pha": model, "m.cfg": script or QUERY}


def guarded(guard: str) -> Files:
    return phaver(f"when {guard} sync a do {{ x' == x & y' == y }} goto l0;")


PHAVER = [
    Shape("ordinary", "read", 390_000, lambda n: phaver(each(n, LOCATION))),
    Shape("sum", "read", 100_000, lambda n: guarded(f"x{' + 2 * x' * n} >= 1")),
    Shape("disjunction", "read", 100_000, lambda n: guarded(each(n, "x == @", " | "))),
    Shape("variables", "read", 100_000, lambda n: phaver(variables=each(n, ", v@"), script=" ")),
    Shape("constants", "read", 100_000, lambda n: phaver(before=each(n, "c@ := 1;\n"))),
    Shape("long name", "read", 10_000_000, lambda n: phaver(before=f"{'c' * n} := 1;")),
    Shape("unknown names", "error", 100_000, lambda n: phaver(before=each(n, "c@ := d@;\n"))),
    Shape("errors on one line", "error", 100_000, lambda n: phaver(before=each(n, "c@ := d@; "))),
    Shape("stray signs", "error", 1_000_000, lambda n: phaver(before='% " }' * n)),
    Shape("brackets", "limit", 1_000_000, lambda n: guarded(nested(n, "(", "x >= 0", ")"))),
    Shape("negations", "limit", 1_000_000, lambda n: guarded("- " * n + "x >= 0")),
    Shape("alternation", "limit", 100_000, lambda n: guarded(nested(n, "x >= 0 & (y >= 0 | ", "true", ")"))),
    Shape("digits", "limit", 1_000_000, lambda n: phaver(before=f"c := {'9' * n};")),
    Shape("squaring", "limit", 99, lambda n: phaver(before="c0 := 3;" + each(n, "c@ := c# * c#;"))),
    Shape("doubling", "error", 99, lambda n: phaver(script="s0 = s;" + each(n, "s@ = s# & s#;"))),
    Shape("steps", "limit", 100_000, lambda n: phaver(script=QUERY + "r.intersection_assign(r);" * n + "r.is_empty;")),
]

PARAMETER = '<param name="x" type="real" local="false" d1="1" d2="1" dynamics="any"/>'
XML_LOCATION = """<location id="@" name="l@"><invariant>0 &lt;= x &lt;= @</invariant><flow>x' == 1</flow></location>
<transition source="@" target="#"><guard>x &gt;= 1</guard><assignment>x := 0</assignment></transition>
"""
ENTITIES = '<!DOCTYPE sspaceex [<!ENTITY e0 "x">{}]>'


def spaceex(body: str = "", forbidden: str = "x > 1", others: str = "", top: str = "c0", prolog: str = "") -> Files:
    base = (
        f'<component id="c0">{PARAMETER}<location id="0" name="l0"><flow>x\' == 0</flow></location>{body}</component>'
    )
    initially = "x == 0 & loc() == l0" if top == "c0" else "x == 0"
    return {
        "m.xml": f'{prolog}<sspaceex version="0.2">{base}{others}</sspaceex>',
        "m.cfg": f'system = {top}\ninitially = "{initially}"\nforbidden = "{forbidden}"\n',
    }


def networks(count: int, *names: str) -> Files:
    binds = "".join(f'<bind component="c#" as="{name}"><map key="x">x</map></bind>' for name in names)
    return spaceex(others=each(count, f'<component id="c@">{PARAMETER}{binds}</component>'), top=f"c{count}")


SPACEEX = [
    Shape("ordinary", "read", 36_000, lambda n: spaceex(each(n, XML_LOCATION))),
    Shape("sum", "read", 100_000, lambda n: spaceex(forbidden=f"x{' + 2 * x' * n} > 1")),
    Shape("disjunction", "read", 100_000, lambda n: spaceex(forbidden=each(n, "x == @", " | "))),
    Shape("components", "read", 100_000, lambda n: spaceex(others=each(n, '<component id="d@"/>\n'))),
    Shape("unknown names", "error", 100_000, lambda n: spaceex(each(n, XML_LOCATION.replace("x &gt;", "d@ &gt;")))),
    Shape("open tags", "error", 1_000_000, lambda n: spaceex("<a '" * n)),
    Shape("brackets", "limit", 1_000_000, lambda n: spaceex(forbidden=nested(n, "(", "x > 1", ")"))),
    Shape("elements", "limit", 1_000_000, lambda n: spaceex(nested(n, "<note>", "", "</note>"))),
    Shape("attributes", "limit", 100_000, lambda n: spaceex(f"""<note {each(n, 'a@="" ')}/>""")),
    Shape("entities", "limit", 99, lambda n: spaceex(prolog=ENTITIES.format(each(n, '<!ENTITY e@ "&e#;&e#;">')))),
    Shape("digits", "limit", 1_000_000, lambda n: spaceex(forbidden=f"x > {'9' * n}")),
    Shape("doubling", "limit", 99, lambda n: networks(n, "a", "b")),
    Shape("chain", "limit", 100_000, lambda n: networks(n, "a")),
]

SHAPES = {"sure": SURE, "prism": PRISM, "phaver": PHAVER, "spaceex": SPACEEX}
