"""Every phrase that the checker understands. The rest of the prose is passed over.

In these patterns `⟦…⟧` stands for an inline formula.
"""

import re


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})", re.IGNORECASE)


_MEAN = r"(?:means?|expectations?|expected values?)"
_VALUE = r"(?: is| of| equal to)? ⟦(\d+)⟧"

# What a description such as "a symmetric matrix" says about its subject. Later entries win.
PROPERTIES = {
    "random": _any(r"(?<!non-)random\b|r\.v\.|noise|i\.?i\.?d|distributed|estimators?\b|draws\b"),
    "constant": _any(r"constants?\b|fixed|non-?random|deterministic|a (?:real )?number|scalars?"),
    "scalar": _any(r"scalars?\b(?! product|-)|(?:real|positive|complex) numbers?|a number"),
    "function": _any(r"functions?\b(?! of)"),
    "vector": _any(r"vectors?\b(?! space)"),
    "row": _any(r"row[- ]vectors?"),
    "matrix": _any(r"matri(?:x|ces)"),
    "square": _any(
        r"(?:square|invertible|non-?singular)\b[^.]*matri|matri[^.]*(?:square|invertible)"
    ),
    "symmetric": _any(
        r"symmetric|(?:covariance|precision|correlation|diagonal|hessian) (?:matri|str)"
    ),
    "definite": _any(r"positive[- ]definite"),
    "semidefinite": _any(r"positive[- ]semi-?[ ]?definite|non-?negative[- ]definite"),
    "idempotent": _any(r"idempotent|projection matri"),
    "orthogonal": _any(r"orthogonal(?: ⟦\d+⟧)? matri|orthogonal\s*$|orthonormal columns"),
    "full rank": _any(r"full(?:[- ]column)?[- ]rank"),
    "positive": _any(r"positive(?![- ](?:semi|def|or\b))"),
    "non-negative": _any(r"non-?negative(?![- ]def)"),
    "non-zero": _any(r"non-?zero"),
    "any sign": _any(r"real\b|negative(?<!non-negative)(?<!nonnegative)"),
    "integer": _any(r"integers?|natural numbers?|whole numbers?"),
    "binary": _any(r"zero or one|binary|indicator|dummy|⟦\d+⟧ or ⟦\d+⟧\s*$"),
    "independent": _any(r"independent(?:ly)?\b(?! of| from)|i\.?i\.?d|random sample"),
    "identical": _any(r"i\.?i\.?d|identically|random sample|same distribution"),
    "uncorrelated": _any(r"uncorrelated(?! with)"),
    "zero mean": _any(
        rf"zero[- ]{_MEAN}|{_MEAN}(?: is| of)?[- ](?:zero|0\b)|cent(?:e?red)|standard normal"
    ),
    "unit variance": _any(r"unit variance|variance(?: is| of)? (?:one|1\b)|standard normal"),
    "distributed": _any(
        r"follow(?:s|ing)? an? |normal|gaussian|distributed|distributions?\b|uniform|poisson|"
        r"bernoulli|binomial|exponential"
    ),
}
# Descriptions that name another formula.
PAIRINGS = {
    "mean": _any(_MEAN + _VALUE),
    "variance": _any(r"(?:variances?|covariance(?: matrix)?)" + _VALUE),
    "deviation": _any(r"standard deviations?" + _VALUE),
    "independent of": _any(r"independent(?:ly)? (?:of|from)(?: [a-z]+){0,4} ⟦(\d+)⟧"),
    "uncorrelated with": _any(r"uncorrelated with(?: [a-z]+){0,4} ⟦(\d+)⟧"),
}
DESCRIBES = _any(
    "|".join(
        [
            *(p.pattern for p in PROPERTIES.values()),
            _MEAN,
            "variance|deviation|independent|uncorrelated",
        ]
    )
)
NEGATION = _any(r"(?:not|n't|never|nor|may be|might be)\b[^,]*")

# Words that grant a standard assumption although we cannot tell to which symbols it applies.
HINTS = {
    "independent": _any(r"independen|uncorrelated|i\.?i\.?d|random sample|unabhängig|indépendan"),
    "zero mean": PROPERTIES["zero mean"],
    "symmetric": _any(r"symmetr|covariance|precision|hessian|definite"),
    "binary": _any(r"zero or one|binary|indicator|dummy|bernoulli"),
    "sums to one": _any(
        r"(?:sums?|adds?|summing)(?: up)? to|probabilities|normali[sz]ed|proportions"
    ),
    "centred": _any(r"cent(?:e?red)|demeaned|standardi[sz]ed"),
    "idempotent": _any(r"idempotent|projection"),
    "orthogonal": _any(r"ortho(?:gonal|normal)|unit (?:vector|length|norm)"),
    "commute": _any(r"diagonal|(?<!not )commut(?:e|ing)"),
    "dependent": _any(r"correlated|dependent"),
    "distributed": PROPERTIES["distributed"],
    "matrices": _any(r"matrices"),
    "positive": _any(r"positive|non-?negative|length|price|quantit|distance"),
    "any sign": _any(r"(?:any|every|all|each|for) real|positive or negative|negative"),
}

# How a sentence leads up to a formula. The last of these before the formula decides.
LEADS = {
    "imposes": _any(
        r"(?:let|letting|defin\w+|denot\w+|set|setting|put|putting|suppos\w+|assum\w+|if|"
        r"when(?:ever)?|"
        r"unless|such that|subject to|s\.t\.|satisf\w+|constraints?|conditions?|models?|hypothesis|"
        r"requir\w+|impos\w+|updat\w+|overwrit\w+|solv\w+|equat(?:e|ing)|restrict\w*|provided|"
        r"case|choos\w+|substitut(?:e|ion)|equations?|curve|until|whether|sei|soit|sea)\b"
    ),
    "qualifies": _any(
        r"(?:where|with|for|at|given(?! by)|consider|take|taking|write|writing|say|call)\b"
    ),
    "concludes": _any(
        r"(?:then|so|thus|hence|therefore|gives?|giving|gets?|obtain\w*|yield\w*|becomes?|impl\w+|"
        r"follows|find|leaves|leads|simplif\w+|expand\w*|rearrang\w+|rewrit\w+|reduces|results?|"
        r"have|is|are|given by|equals?|means|donc|also|folgt)\b"
    ),
}
SOLVING = _any(r"solv(?:e|es|ing)\b|solutions?\b|rearrang|isolat|the subject|equivalent")
SETS_TO_ZERO = _any(r"(?:set\w*|equat\w+)(?: \w+){0,4} (?:to|equal) (?:zero|0\b|⟦)")
GOES_ON = _any(r"(?:equal to|equals|simplifies to|becomes|reduces to)\W*$")
RESTRICTS = re.compile(r"[\s,]*(?:for|if|when|whenever|on|over|in|and|with)\b")
MORE_ROOTS = re.compile(r"\W*(?:or|and|is)\b")
SYSTEM = _any(r"system|simultaneous|equations\b|conditions\b|constraints\b")
DENIAL = _any(
    r"false|wrong|incorrect|mistake|erroneous|fallac|tempting|misconception|absurd|"
    r"not (?:generally |always |necessarily )?(?:true|hold|valid|the case|correct)|"
    r"n't (?:true|hold)|"
    r"(?:cannot|can't|do not|don't|never) (?:write|say|conclude|have)"
)
# After these, a whole passage is not ordinary true arithmetic.
OTHER_RULES = _any(r"contradiction|modulo|mod\b|in (?:binary|base)|boolean|floating[- ]point")
REFERS_BACK = re.compile(
    r" ?(?:this|that|it|but|however|no|wrong|false|unfortunately)\b[^¶⟪]{0,60}", re.I
)
LOOSELY = _any(
    r"up to (?:an? )?(?:\w+ )?(?:constant|terms|factor)|(?:ignor|dropp?|omitt?|neglect|"
    r"discard)(?:e|ing|s)?\b|"
    r"irrelevant|approximat|first[- ]order (?:in|taylor)|taylor|abus\w+ of notation|absorb"
)

# The shape of a page.
HEADING = re.compile(
    r"^#{1,6} .*|\\(?:chapter|(?:sub)*section|frametitle)\b.*|\\begin\{frame\}", re.M
)
FRESH_START = re.compile(
    r"^(?:#{1,6} |\*\*|\\(?:sub)*section\*?\{|\\textbf\{)\s*(?:problem|exercise|question|"
    r"example|task)\b"
    r"|^# |\\chapter\b|\\begin\{(?:problem|exercise|question|example)\}|\\question\b",
    re.I | re.M,
)
_RESULT = "theorem|lemma|proposition|corollary|claim"
THEOREM = re.compile(
    rf"\\begin\{{(?:{_RESULT}|thm|lem|prop|cor)\*?\}}|^[*_#: {{.]*(?:{_RESULT})\b", re.I | re.M
)
PROOF = re.compile(
    rf"\\begin\{{proof\}}|\\end\{{(?:{_RESULT}|thm|lem|prop|cor)\*?\}}|^[*_#: {{.]*proof\b",
    re.I | re.M,
)
END_OF_PROOF = re.compile(r"\\end\{proof\}|∎|Q\.?E\.?D")
CLAIMS = _any(r"(?:then|it holds|show that|prove that)\b")
EXPLAINS = re.compile(r"[\s,]*(?:where|with|in which|here|for|provided|assuming|since)\b", re.I)
