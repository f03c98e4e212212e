"""Every phrase that the checker understands. The rest of the prose is passed over.

In these patterns `⟦…⟧` stands for an inline formula.
"""

import re


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})", re.IGNORECASE)


_MEAN = r"(?:means?|expectations?|expected values?)"
NUMBER_OR_MARK = r"⟦\d+⟧|-?\d+(?:[./]\d+)?(?!\w)"
_VALUES = rf"(?: is| are| of| equal to)? ((?:(?:{NUMBER_OR_MARK})(?:,? and |, )?)+)"
_NOT_OF_ANOTHER = r"(?!(?<=the )[a-z ]{4,20} of ⟦)"  # In "the mean of X", X is not the value.
_OTHER = r"(?: [a-z]+){0,4} (⟦\d+⟧)"
_WHOLE = r"(?![./]?\d|,? and \d)"

# What a description such as "a symmetric matrix" says about its subject. Later entries win.
PROPERTIES = {
    "random": _any(
        r"(?<!non-)(?:random|stochastic)\b|r\.v\.|noise|i\.?i\.?d|distributed|estimators?\b|"
        r"draws\b|uncertain\b|risky|endogenous|correlated"
    ),
    "constant": _any(r"constants?\b|fixed|non-?random|deterministic|a (?:real )?number|scalars?"),
    "scalar": _any(r"scalars?\b(?! product|-)|(?:real|positive|complex) numbers?|a number"),
    "function": _any(r"functions?\b(?! of)"),
    "logistic": _any(r"(?<!inverse )(?:sigmoid\b|logistic function)"),
    "vector": _any(r"vectors?\b(?! space)"),
    "row": _any(r"row[- ]vectors?"),
    "matrix": _any(r"matri(?:x|ces)"),
    "square": _any(
        r"(?:square|invertible|non-?singular)\b[^.]*matri|matri[^.]*(?:square|invertible)"
    ),
    "rectangular": _any(r"(?:design|data|model|rectangular|tall|wide) matri"),
    "skew": _any(r"(?:skew|anti)-?symmetric"),
    "symmetric": _any(
        r"(?<!skew-)(?<!anti-)symmetric|"
        r"(?:covariance|precision|correlation|diagonal|hessian) (?:matri|str)"
    ),
    "definite": _any(r"positive[- ]definite"),
    "semidefinite": _any(r"positive[- ]semi-?[ ]?definite|non-?negative[- ]definite"),
    "idempotent": _any(r"idempotent|(?:projection|hat|annihilator|centr?er?ing) matri"),
    "unit": _any(r"unit[- ](?:vectors?|length|norm)"),
    "orthogonal": _any(r"orthogonal(?: ⟦\d+⟧)? matri|orthogonal\s*$|orthonormal columns"),
    "full rank": _any(r"full(?:[- ]column)?[- ]rank"),
    "positive": _any(r"(?<!non-)positive\b(?![- ](?:semi|def|or\b))"),
    "negative": _any(r"(?<!non-)(?<!or )negative(?= numbers?| real|\s*(?:,|$))"),
    "non-positive": _any(r"non-?positive"),
    "sign": _any(r"plus or minus one|random signs?|rademacher"),
    "non-negative": _any(r"non-?negative(?![- ]def)"),
    "non-zero": _any(r"non-?zero"),
    "any sign": _any(r"real\b|negative(?<!non-negative)(?<!nonnegative)"),
    "integer": _any(r"integers?|natural numbers?|whole numbers?"),
    "binary": _any(r"zero or one|binary|indicator|dummy|⟦\d+⟧ or ⟦\d+⟧\s*$"),
    "independent": _any(r"independent(?:ly)?\b(?! of| from)|i\.?i\.?d|random sample"),
    "identical": _any(r"i\.?i\.?d|identically|random sample|same distribution"),
    "uncorrelated": _any(r"uncorrelated(?! with)"),
    "arbitrary": _any(r"arbitrary|any\b|general\b|(?<!un)correlat(?:ed|ion\b(?! matri))|dependent"),
    "zero mean": _any(
        rf"zero[- ]{_MEAN}|{_MEAN}(?: is| of)?[- ](?:zero|0{_WHOLE})|cent(?:e?red)|standard normal"
    ),
    "unit variance": _any(rf"unit variance|variance(?: is| of)? (?:one|1{_WHOLE})|standard normal"),
    "distributed": _any(
        r"follow(?:s|ing)? an? |normal|gaussian|distributed|distributions?\b|uniform|poisson|"
        r"bernoulli|binomial|exponential|brownian|wiener|white noise|martingale"
    ),
}
# Descriptions that name another formula.
PAIRINGS = {
    "mean": _any(_NOT_OF_ANOTHER + _MEAN + _VALUES),
    "variance": _any(_NOT_OF_ANOTHER + r"(?:variances?|covariance(?: matrix)?)" + _VALUES),
    "deviation": _any(_NOT_OF_ANOTHER + r"standard deviations?" + _VALUES),
    "independent of": _any(r"independent(?:ly)? (?:of|from)" + _OTHER),
    "uncorrelated with": _any(r"uncorrelated with" + _OTHER),
}
DEPENDENCE = _any(r"(?:function of|depends on)" + _OTHER)
DESCRIBES = _any(
    "|".join(
        [
            *(p.pattern for p in PROPERTIES.values()),
            _MEAN,
            "variance|deviation|independent|uncorrelated|function of|depends on",
        ]
    )
)
NEGATION = _any(
    r"\w+ or not\b|(?:not|n't|never|nor|no longer|may be|might be|drop the|relax the|"
    r"without(?! loss))\b[^,]*|non-?(?:indep|symm|orth|idem)\w+"
)
# These say less than the word that they hold. They may excuse a step, but confirm none.
QUALIFIED = _any(
    r"(?:conditionally|linearly|pairwise|mean|the) independent|"
    r"(?:independent|i\.?i\.?d\.?),? (?:given|conditional)|independent of(?! [^,¶]*⟦| each| one)|"
    r"positive (?:covariance|correlation|square|probability|part)|symmetric (?:part|about|around)|"
    r"orthogonal (?:to|projection|columns)"
)

# Words that grant a standard assumption although we cannot tell to which symbols it applies.
HINTS = {
    "independent": _any(r"independen|uncorrelated|i\.?i\.?d|random sample|unabhängig|indépendan"),
    "zero mean": PROPERTIES["zero mean"],
    "symmetric": _any(r"symmetr|covariance|precision|hessian|definite"),
    "binary": _any(r"zero or one|binary|indicator|dummy|bernoulli"),
    "sums to one": _any(
        r"(?:sums?|adds?|summing)(?: up)? to (?:one|1\b|unity|⟦)|"
        r"probabilities|normali[sz]ed|proportions"
    ),
    "centred": _any(r"cent(?:e?red)|demeaned|standardi[sz]ed"),
    "idempotent": _any(r"idempotent|projection"),
    "orthogonal": _any(r"ortho(?:gonal|normal)|unit (?:vector|length|norm)"),
    "commute": _any(r"diagonal|(?<!not )commut(?:e|ing)"),
    "dependent": _any(r"correlated|dependent"),
    "distributed": PROPERTIES["distributed"],
    "complex": _any(
        r"complex (?:num|conj|exp|root|plane|val)|imaginary|characteristic fun|fourier"
    ),
    "matrices": _any(r"matrices"),
    "positive": _any(r"(?<!non-)positive\b(?![- ](?:semi|def))|non-?negative"),
    "measured": _any(r"length|price|quantit|distance"),
    "noise": _any(r"errors|noise|residuals|disturbances|innovations|shocks"),
    "any sign": _any(r"(?:any|every|all|each|for) real|positive or negative|negative"),
}
ANY_HINT = _any("|".join(pattern.pattern for pattern in HINTS.values()))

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
THEREFORE = _any(r"(?:so|hence|thus|therefore|giv(?:es|ing)|yield\w*|impl\w+|whence)\W*$")
HYPOTHESIS = _any(r"^\W*(?:\w[.)]\W*)?(?:if|when|under the null|case)\b|whether\b")
IN_GENERAL = _any(
    r"in general|for (?:any|all|every|general)\b|otherwise|the alternative|"
    r"(?:remaining|other|next|second|third) cases?\b|(?<=\n)\W{0,10}(?:case \w+|\(?\d[.)] )"
)
# A reason may state a fact, as "with equal variances" does, or only name a rule of algebra.
REASON = _any(
    r"^\W*(?:with|without|for|in|under|by|since|because|at|assuming|normali[sz]ing)\b[^,]*|"
    r"^.*, so\W*$"
)
ALGEBRA = _any(
    r"⟦|(?:eq|c)?ref\b|^\W*for the|equation|(?:bi)?linear|rule|definition|expand|"
    r"identity|theorem|formula|parts|substitut|propert|"
    r"algebra|general|particular|example|instance|notation|form\b|other words|(?:all|any|every)\b"
)
SOLVING = _any(r"solv(?:e|es|ing)\b|solutions?\b|rearrang|isolat|the subject|equivalent")
SETS_TO_ZERO = _any(r"(?:set\w*|equat\w+)(?: \w+){0,4}(?<!respect) (?:to|equal) (?:zero|0\b|⟦)")
GOES_ON = _any(r"(?:equal to|equals|simplifies to|becomes|reduces to)\W*$")
RESTRICTS = re.compile(r"[\s,]*(?:for|if|when|whenever|on|over|in|and|with)\b")
MORE_ROOTS = re.compile(r"\W*(?:or|and|is)\b")
SYSTEM = _any(r"system|simultaneous|equations\b|conditions\b|constraints\b|derivatives\b")
CHANGES = _any(r"\w+ now\b|new\b|instead|shifts?\b")
ONE_OF_SEVERAL = _any(
    r"(?:the (?:first|second|former|latter)|these|both|each|them) (?:\w+ )?(?:to|equal)"
)
DIFFERENTIATES = _any(r"derivative|gradient|differentiat")
PARTS_OF = _any(r"(?:components|entries|elements|coordinates) of $")
DENIAL = _any(
    r"false|wrong|incorrect|mistake|erroneous|fallac|tempting|misconception|absurd|naive|"
    r"(?:common|typical|classic) error|which of these|for which \W*⟦\d+⟧ (?:is|does)|why can|"
    r"might (?:claim|think|guess|expect|write)|"
    r"not (?:generally |always |necessarily )?(?:true|hold|valid|the case|correct)|"
    r"n't (?:true|hold)|"
    r"(?:cannot|can't|do not|don't|never) (?:write|say|conclude|have)"
)
# After these, a whole passage is not ordinary true arithmetic.
OTHER_RULES = _any(
    r"contradiction|modulo|mod\b|in (?:binary|base)|boolean|"
    r"floating[- ]point|in degrees|integer division"
)
REFERS_BACK = re.compile(
    r" ?(?:this|that|it|but|however|no|wrong|false|unfortunately)\b[^¶⟪]{0,60}", re.I
)
LOOSELY = _any(
    r"up to (?:an? )?(?:\w+ )?(?:constant|terms|factor)|(?:ignor|dropp?|omitt?|neglect|"
    r"discard)(?:e|ing|s)?\b|"
    r"irrelevant|approximat|first[- ]order (?:in|taylor)|taylor|abus\w+ of notation|absorb|"
    r"negligible|(?:element|component|entry)-?wise|first[- ]order condition|equilibrium|"
    r"indifferen|at the optimum"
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
