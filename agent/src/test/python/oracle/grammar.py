"""The grammar of the generated functions. A placeholder such as <int> is a nonterminal.

Lowercase names such as `i` and `words` are the parameters in `inputs.PARAMETERS`.
"""

from . import library_grammar

# The globals that a generated function may capture. Uppercase ones are checked for mutation.
GLOBALS_SOURCE = (
    """
import functools, math, string
RATES = {"a": 0.5, "b": 2, "": None, "é": -1.5, 1: "one", 2.5: "half", None: 0, (1, "a"): True}
NAMES = {"a": "Alpha", "ab": "", "b": "Beta", "the": "The"}
GROUPS = {"small": ["a", "b"], "large": ["the", "a b"]}
STOP = {"a", "the", "", "B"}
FROZEN = frozenset({1, 2.5, "a", None})
STEPS = [0, 3, -1, 10]
LIMITS = (1.5, -2.0, 1e3)
OFFSET = 7
def clip(value, low=-5, *, high=5):
    return low if value < low else high if value > high else value
def shout(text):
    return text and text.upper() + "!"
def scaler(factor):
    return lambda value: value * factor
double = scaler(2)
tight = functools.partial(clip, high=2)
class Invalid(ValueError):
    pass
"""
    + library_grammar.GLOBALS_SOURCE
)


def _parse_rules(rules):
    """Return the alternatives in `rules`, which are separated by " ; " or a line break."""
    return [rule.strip() for line in rules.splitlines() for rule in line.split(" ; ") if rule.strip()]


# The productions with no placeholder. <small> is for operands that would make CPython slow if large.
LEAVES = {
    "int": _parse_rules(
        "i ; j ; i ; j ; 0 ; 1 ; -1 ; 2 ; 3 ; 10 ; -7 ; 1000 ; OFFSET ; 9007199254740993 ; row.n"
    ),
    "small": _parse_rules("k ; k ; k ; 0 ; 1 ; 2 ; 3 ; -1 ; -2 ; 5"),
    "float": _parse_rules(
        "x ; y ; x ; y ; 0.0 ; -0.0 ; 0.5 ; 2.0 ; -1.5 ; 0.1 ; 1e300 ; math.pi ; row['price']"
    ),
    "str": _parse_rules("s ; t ; s ; t ; '' ; 'a' ; ' ' ; ',' ; 'ab' ; 'é' ; '1' ; row.name ; string.digits"),
    "bool": _parse_rules("b ; b ; True ; False"),
    "ints": _parse_rules("ints ; ints ; STEPS ; [] ; [1, 2, 3] ; row.parts"),
    "floats": _parse_rules("floats ; floats ; [0.1, 0.2, 0.3]"),
    "words": _parse_rules("words ; words ; ['a', 'b'] ; GROUPS['small']"),
    "tuple": _parse_rules("point ; (i, s) ; LIMITS ; () ; (1, 'a') ; row"),
    "set": _parse_rules("STOP ; FROZEN ; {1, 2, 3} ; {'a', 'b'}"),
    "dict": _parse_rules("RATES ; NAMES ; sizes ; {} ; {'a': 1, 'b': 2} ; {'a': [1], 1: 2.0}"),
}

PRODUCTIONS = {
    "int": _parse_rules("""
        <int> + <int> ; <int> - <int> ; <int> * <int> ; <int> // <int> ; <int> % <int> ; <int> ** <small>
        -<int> ; +<int> ; ~<int> ; abs(<int>) ; <int> & <int> ; <int> | <int> ; <int> ^ <int>
        <int> << <small> ; <int> >> <small> ; <bool> + <bool> ; <bool> - <int> ; -<bool> ; abs(<bool>)
        <bool> & <int> ; int(<bool>) ; int(<float>) ; int(<str>) ; int(<int>) ; int(<str>, 16)
        int(<str>, <small>) ; round(<float>) ; round(<int>) ; round(<int>, <small>) ; math.floor(<float>)
        math.ceil(<float>) ; math.trunc(<float>) ; min(<int>, <int>) ; max(<int>, <int>) ; min(<ints>)
        max(<ints>) ; max(<ints>, default=<int>) ; min(<ints>, default=<int>) ; len(<str>) ; len(<ints>)
        len(<dict>) ; len(<set>) ; len(<tuple>) ; len(range(<int>, <int>, <int>)) ; <str>.find(<str>)
        <str>.find(<str>, <small>) ; <str>.rfind(<str>) ; <str>.index(<str>) ; <str>.count(<str>) ; ord(<str>)
        <ints>[<small>] ; <ints>.index(<number>) ; [1, 2, 3].index(k) ; <words>.count(<str>) ; sum(<ints>)
        sum(v * <int> for v in <ints> if v) ; sum(map(len, <words>)) ; sum(map(<str>.count, 'ab'))
        clip(<int>) ; clip(<int>, high=<int>) ; tight(<int>) ; double(<int>) ; (<int> if <bool> else <int>)
        (<int> or <int>) ; (<int> and <int>) ; divmod(<int>, <int>)[<bool> + 0] ; pow(<int>, <small>)
        sizes[<str>] ; max([s, t], key={s: i, t: j}.get).count('a') ; sizes.get(<str>, <int>)
        next((v for v in <ints> if v > 0), <int>) ; (lambda v, w=2: v * w + i)(<int>)
        sum(c.isdigit() for c in <str>) ; sum(<dict>.values())
        """),
    "float": _parse_rules("""
        <float> + <number> ; <number> - <float> ; <float> * <number> ; <number> / <number> ; <int> / <int>
        <float> + <float> ; <float> - <float> ; <float> * <float> ; <float> // <float> ; <float> % <float>
        <number> // <float> ; <float> % <number> ; -<float> ; +<float> ; abs(<float>) ; math.fabs(<number>)
        float(<int>) ; float(<str>) ; float(<float>) ; float(<bool>) ; float('inf') ; round(<float>, <small>)
        round(<float>, ndigits=2) ; round(<float> * 1.005, 2) ; math.sqrt(<number>) ; math.radians(<number>)
        math.degrees(<float>) ; min(<float>, <float>) ; max(<float>, <float>) ; max(<floats>) ; sum(<floats>)
        sum(<floats>) / len(<floats>) ; sum([<number>, <number>, <number>]) ; <floats>[<small>] ; point.x
        LIMITS[<small>] ; (<float> if <any> else <float>) ; float(str(<float>)) ; <float> ** 2 ; clip(<float>)
        """),
    "number": _parse_rules("""
        <int> ; <int> ; <int> ; <float> ; <float> ; <float> ; <bool> ; max(<number>, <number>)
        min(<number>, <number>, <number>) ; (<number> or <number>) ; RATES.get(<any>, 0) ; <number> + <number>
        <number> * <number> ; abs(<number>) ; round(<number>) ; -<number> ; max({<number>, <number>})
        """),
    "str": _parse_rules("""
        <str> + <str> ; <str> * <small> ; <str>[<small>] ; <str>[<small>:] ; <str>[:<small>]
        <str>[<int>:<int>] ; <str>[::-1] ; <str>[<small>:<small>:<small>] ; <str>[1:-1] ; <str>.lower()
        <str>.upper() ; <str>.title() ; <str>.capitalize() ; <str>.swapcase() ; max(<words>, key=len)
        min(<str>, key=lambda c: -ord(c)) ; max(<dict>, key=<dict>.get) ; <str>.casefold() ; <str>.strip()
        <str>.lstrip() ; <str>.rstrip() ; <str>.strip(<str>) ; <str>.lstrip(<str>) ; <str>.rstrip(<str>)
        <str>.replace(<str>, <str>) ; str.lower(<str>) ; <str>.replace(<str>, <str>, <small>)
        <str>.zfill(<small>) ; <str>.ljust(<small>) ; <str>.rjust(<small>) ; <str>.ljust(7, <str>)
        <str>.rjust(7, '0') ; <str>.removeprefix(<str>) ; <str>.removesuffix(<str>) ; <str>.join(<words>)
        <str>.join(<str>) ; ''.join(c for c in <str> if c.isalnum()) ; chr(<int>) ; '-'.join(map(str, <ints>))
        ''.join(reversed(<str>)) ; ''.join(filter(str.isalpha, <str>)) ; str(<int>) ; str(<float>)
        str(<bool>) ; str(<any>) ; repr(<number>) ; f"{i}:{s}" ; f"{x}{b!s}{None}" ; f"{x:.2f}"
        f"{i:05d}|{j:,}|{i:+}" ; f"{s:>6}|{t:*^7}|{s:.2}" ; f"{x:{k}.{k}f}" ; f"{y:,.1f} {x:.0%}" ; f"{s!r}"
        format(<number>, <spec>) ; format(<any>, <spec>) ; '{} {}'.format(<any>, <str>) ; <str>.format(<any>)
        '{1}{{{0:.1f}}}'.format(<number>, <int>) ; '%s-%d' % (<any>, <number>) ; '%.2f%%' % <number>
        '%03d %5.1f' % (<int>, <float>) ; <str> % <any> ; <words>[<small>] ; NAMES[<str>] ; shout(<str>)
        NAMES.get(<str>, <str>) ; min(<str>, <str>) ; max(<words>) ; (<str> or <str>)
        <str>.partition(<str>)[2] ; (<str> if <bool> else <str>) ; NAMES.get(<str> if <bool> else <str>)
        """),
    "spec": _parse_rules("""
        '' ; 'd' ; 'f' ; 's' ; '.0f' ; '.3f' ; '8.2f' ; '08.2f' ; '+.1f' ; ',' ; ',d' ; ',.2f' ; '010,d'
        '.1%' ; '<5' ; '^6' ; '0>4' ; '04' ; '+05d' ; '.2' ; '7' ; 'x' ; 'e' ; '=5' ; ' d' ; '.f' ; '5s'
        '.20f' ; '<05' ; '00'
        """),
    "bool": _parse_rules("""
        <int> == <int> ; <int> < <int> ; <int> >= <int> ; <float> == <float> ; <float> > <float>
        <float> <= <float> ; <number> != <number> ; <number> < <number> ; <number> <= <number> < <number>
        <int> == <float> ; <str> == <str> ; <str> < <str> ; <str> >= <str> ; <any> == <any> ; <any> != <any>
        <any> < <any> ; <tuple> <= <tuple> ; <ints> < <ints> ; <floats> == <floats> ; not <any> ; bool(<any>)
        bool(<int>) ; bool(<float>) ; <any> is None ; <int> is not None ; <float> is None ; <any> is True
        <bool> is not False ; (<bool> and <bool>) ; (<bool> or <bool>) ; <bool> & <bool> ; <bool> | <bool>
        <bool> ^ <bool> ; <str> in <str> ; <any> in <set> ; <any> not in <dict> ; <number> in <ints>
        <float> in <floats> ; <any> in <tuple> ; <str> in ('a', 'b') ; <int> in {1, 2}
        <number> in range(<small>, 99, <small>) ; <any> in <dict>.keys() ; <any> in <dict>.values()
        <str>.startswith(<str>) ; <str>.endswith(<str>) ; <str>.startswith((<str>, <any>))
        <str>.endswith(('b', <str>)) ; <str>.isdigit() ; <str>.isalpha() ; <str>.isalnum() ; <str>.isspace()
        <str>.isupper() ; <str>.islower() ; <str>.isascii() ; <str>.isnumeric() ; isinstance(<any>, int)
        isinstance(<any>, (float, str)) ; isinstance(<any>, (tuple, bool, dict)) ; type(<any>) is int
        type(<any>) != str ; type(<any>) in (list, tuple) ; type(<any>) is tuple ; math.isnan(<number>)
        math.isinf(<float>) ; math.isfinite(<float>) ; <float>.is_integer() ; any(<ints>) ; all(<words>)
        any(v > <int> for v in <ints>) ; all(w in <str> for w in <words>) ; row.day is None
        any(w in g for g in GROUPS.values() for w in <words>)
        """),
    "ints": _parse_rules("""
        [<int>, <int>] ; <ints> + <ints> ; <ints> * <small> ; <ints>[<small>:] ; <ints>[::<small>]
        sorted(<ints>) ; sorted(<ints>, reverse=<bool>) ; list(range(<small>)) ; list(range(<small>, <small>))
        list(<ints>) ; list() ; list(range(<small>, <small>, <small>)) ; [v + <int> for v in <ints>]
        [v for v in <ints> if v and <bool>] ; [len(w) for w in <words>]
        [n * v for n, v in enumerate(<ints>)] ; [v - w for v, w in zip(<ints>, <ints>)]
        [n for n, _ in enumerate(<str>, start=<int>)] ; list(reversed(<ints>))
        list(reversed(range(<small>))) ; [i for i in <ints> for j in range(<small>)] + [i] ; [*<ints>, <int>]
        list(filter(None, <ints>)) ; list(v for v in <ints>) ; [sum(v + w for w in <ints>) for v in <ints>]
        list(map(clip, <ints>))
        """),
    "floats": _parse_rules("""
        [<float>, <float>] ; [v / 2 for v in <floats>] ; sorted(<floats>)
        sorted([<number>, <number>, <number>]) ; list(map(float, <words>)) ; sorted(<floats>, reverse=True)
        """),
    "words": _parse_rules("""
        <str>.split() ; <str>.split(<str>) ; <str>.split(<str>, <small>) ; <str>.rsplit(<str>, <small>)
        <str>.split(sep=',') ; <str>.split(' ', maxsplit=1) ; list(<str>) ; sorted(<words>) ; sorted(<set>)
        [w.strip() for w in <words> if w not in STOP] ; sorted(set(<words>)) ; sorted(<words>, key=len)
        sorted((w for w in <words>), key=lambda w: (len(w), w[:1]), reverse=<bool>)
        list(map(shout, filter(None, map(str.strip, <words>)))) ; list(<dict>) ; list(<set>)
        list(<dict>.keys()) ; [key for key, value in <dict>.items() if value] ; sorted(<dict>)
        [w for w in <words> if any(c in w for c in <str>)]
        """),
    "tuple": _parse_rules("""
        (<int>, <str>) ; (<any>, <any>) ; (<float>, <ints>) ; tuple(<ints>) ; <tuple> + <tuple>
        <tuple>[<small>:] ; <str>.partition(<str>) ; <str>.rpartition(<str>) ; divmod(<int>, <int>)
        (*<ints>, <int>) ; max(zip(<ints>, <words>)) ; sorted([<tuple>, <tuple>, <tuple>])[0]
        tuple(w for w in <words>)
        """),
    "set": _parse_rules("""
        set(<words>) ; set(<floats>) ; set() ; set(<set>) ; {<any>, <any>} ; <set> & <set> ; <set> | <set>
        <set> - <set> ; {w.lower() for w in <words>} ; <set>.intersection(<set>)
        """),
    "dict": _parse_rules("""
        {<str>: <int>} ; {'a': <any>, 'b': <int>} ; {<any>: <int>, <any>: <int>}
        {w: len(w) for w in <words>} ; dict(zip(<words>, <ints>)) ; dict(<dict>) ; point.asDict()
        {**((1, 2),)} ; {**{1: 2}, 3: 4} ; dict() ; {**<dict>, 'a': <int>}
        """),
    "any": _parse_rules("""
        <int> ; <float> ; <str> ; <bool> ; <number> ; <int> ; <str> ; None ; <ints> ; <words> ; <tuple>
        <set> ; <dict> ; <dict>.get(<any>) ; <dict>[<any>] ; <tuple>[<small>] ; (<any> or <any>)
        (<any> and <any>) ; (<any> if <bool> else <any>) ; row.day ; row.missing ; <any> + <any>
        range(<small>)
        """),
}

# <v:int> is a local variable to assign, which a later <int> may read. <block> is an indented list of
# statements, and <result> is an expression of the nonterminal that the function returns.
STATEMENTS = [
    *_parse_rules("""
        <v:int> = <int> ; <v:float> = <float> ; <v:str> = <str> ; <v:number> = <number> ; <v:ints> = <ints>
        <v:any> = <any> ; <v:words> = <words> ; <v:dict> = <dict> ; <v:set> = <set> ; i += <int>
        x *= <number> ; s += <str> ; i, j = j, i + <int> ; s, t = t, s ; i //= <int> ; x -= <number>
        j %= <int> ; x /= <number> ; <v:any>, <v:any> = <tuple> ; <v:str>, <v:str> = <words>
        assert <bool>, 'no' ; return <result> ; <v:int> = <v:int> = <int> ; ints.append(<int>)
        <ints>.append(<any>) ; <ints>.extend(<ints>) ; ints += <ints> ; words += <str>
        <ints>[<small>] = <int> ; ints[0] = <int> ; <dict>[<any>] = <any> ; <set>.add(<any>) ; <ints>.sort()
        words.sort(reverse=<bool>) ; <dict>.update(<dict>) ; ints *= 2 ; ints = <ints> ; s = (s or '').strip()
        i = j if (j := <int>) else 0 ; from math import floor as fl
        """),
    *["if <bool>:\n<block>", "if <any>:\n<block>\nelse:\n<block>"] * 4,
    "if <bool>:\n<block>\nelif <bool>:\n<block>\nelse:\n<block>",
    "if <any> is None or <bool>:\n    return None",
    "if <bool>:\n    raise Invalid(f'bad {i}')",
    "for <v:int> in tuple(<ints>):\n<block>",
    "for <v:str> in tuple(<words>):\n<block>\nelse:\n<block>",
    "for <v:str> in <str>[:9]:\n    if <bool>:\n        continue\n<block>\n    if <bool>:\n        break",
    "for <v:int> in range(<small>):\n<block>",
    "for <v:any>, <v:any> in <dict>.items():\n<block>",
    "if <bool>:\n    kind = type(<any>)\nb = b and kind is int",
    "take = GROUPS['large'].pop\ntry:\n    i = 1 // i\nexcept ZeroDivisionError:\n    take()",
    "table = RATES\nwords = list(map(table.update, [{s: i}]))",
    "seen = {1}\nseen.add(<any>)\ni = len(seen)",
    "sizes = {s: 1}\nsizes.update({'a': <int>})",
    "for <v:int> in ints:\n    if len(ints) < 9:\n        ints.append(<int>)",
    "n = 0\nwhile n < 4 and <bool>:\n    n += 1\n    i = <int>",
    "try:\n<block>\nexcept (ValueError, TypeError):\n<block>",
    "try:\n<block>\nexcept Exception as error:\n    return None\nelse:\n<block>",
    "try:\n<block>\nfinally:\n<block>",
    "ints = []\nfor <v:str> in <words>:\n    ints.append(<int>)",
    "sizes = {}\nfor w in <words>:\n    sizes[w] = sizes.get(w, 0) + 1",
    "sizes = {'a': 0}\nsizes['a'] += <int>",
    "def inner(v):\n    return v + i\ni = <int>\nj = inner(<int>)",
    *library_grammar.STATEMENTS,
]

for table, library_table in (LEAVES, library_grammar.LEAVES), (PRODUCTIONS, library_grammar.PRODUCTIONS):
    for nonterminal, rules in library_table.items():
        table.setdefault(nonterminal, []).extend(_parse_rules(rules))
