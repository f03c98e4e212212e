"""Tables of the commands and characters that we read."""


def _words(names: str) -> list[str]:
    return names.split()


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in _words(names))


GREEK = {
    "\\" + name: letter
    for name, letter in zip(
        _words(
            "alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta iota kappa lambda "
            "mu nu xi pi varpi rho varrho sigma varsigma tau upsilon varphi phi chi psi omega "
            "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell hbar"
        ),
        "αβγδεϵζηθϑικλμνξπϖρϱσςτυφϕχψωΓΔΘΛΞΠΣΥΦΨΩℓℏ",
        strict=True,
    )
}

GLYPHS = GREEK | {
    r"\sum": "∑", r"\prod": "∏", r"\int": "∫", r"\partial": "∂", r"\nabla": "∇", r"\infty": "∞",
    r"\sqrt": "√", r"\cdot": "·", r"\times": "×", r"\div": "÷", r"\pm": "±", r"\mp": "∓",
    r"\le": "≤", r"\ge": "≥", r"\ne": "≠", r"\approx": "≈", r"\propto": "∝", r"\sim": "∼",
    r"\equiv": "≡", r"\in": "∈", r"\succ": "≻", r"\succeq": "⪰", r"\prec": "≺", r"\preceq": "⪯",
    r"\perp": "⊥", r"\top": "⊤", r"\implies": "⟹", r"\iff": "⟺", r"\to": "→", r"\dots": "…",
    r"\|": "‖", r"\langle": "⟨", r"\rangle": "⟩", r"\bullet": "•", r"\mathbb{R}": "ℝ",
    r"\mathbb{E}": "𝔼", r"\mathbb{N}": "ℕ", r"\mathbb{Z}": "ℤ", r"\mathcal{L}": "ℒ",
}  # fmt: skip

# Other spellings of one token.
SYNONYMS = {glyph: command for command, glyph in GLYPHS.items()} | {
    "−": "-", "–": "-", "⋅": r"\cdot", "∗": "*", "′": "'", "’": "'", "∣": "|", "∥": r"\|",
    "µ": r"\mu", "⇒": r"\implies", "⇔": r"\iff", "⋯": r"\dots", "⩽": r"\le", "⩾": r"\ge",
    r"\leq": r"\le", r"\leqq": r"\le", r"\leqslant": r"\le", "<=": r"\le", r"\lt": "<",
    r"\geq": r"\ge", r"\geqq": r"\ge", r"\geqslant": r"\ge", ">=": r"\ge", r"\gt": ">",
    r"\neq": r"\ne", r"\simeq": r"\approx", r"\cong": r"\approx", r"\approxeq": r"\approx",
    r"\coloneqq": ":=", r"\triangleq": ":=", r"\doteq": ":=", r"\coloneq": ":=", "≔": ":=",
    r"\eqqcolon": "=:", r"\gets": r"\leftarrow", r"\rightarrow": r"\to",
    r"\longrightarrow": r"\to", r"\Rightarrow": r"\implies", r"\Longrightarrow": r"\implies",
    r"\therefore": r"\implies", r"\Leftrightarrow": r"\iff", r"\Longleftrightarrow": r"\iff",
    r"\dfrac": r"\frac", r"\tfrac": r"\frac", r"\cfrac": r"\frac", r"\nicefrac": r"\frac",
    r"\sfrac": r"\frac", r"\dbinom": r"\binom", r"\tbinom": r"\binom",
    r"\ldots": r"\dots", r"\cdots": r"\dots", r"\dotsc": r"\dots", r"\dotsb": r"\dots",
    r"\hdots": r"\dots", r"\vdots": r"\dots", r"\ddots": r"\dots", "...": r"\dots",
    r"\vert": "|", r"\Vert": r"\|", r"\parallel": r"\|", r"\lbrace": r"\{", r"\rbrace": r"\}",
    r"\lbrack": "[", r"\rbrack": "]", r"\ast": "*", r"\star": "*", r"\intercal": r"\top",
    r"\widehat": r"\hat", r"\overline": r"\bar", r"\widetilde": r"\tilde", r"\colon": ":",
    r"\cr": "\\\\", r"\newline": "\\\\", r"\qquad": r"\quad", r"\Re": r"\mathbb{R}",
    r"\varGamma": r"\Gamma", r"\varSigma": r"\Sigma", r"\bot": r"\perp", r"\lor": r"\vee",
    r"\land": r"\wedge", r"\_": "_", r"\*": "*", "，": ",", "．": ".", "≃": r"\approx",
    r"\leftrightarrow": r"\iff", r"\varpropto": r"\propto",
    r"\dotsm": r"\dots", r"\lesssim": r"\ll", r"\gtrsim": r"\gg", r"\asymp": r"\approx",
}  # fmt: skip

SUBSCRIPTS = dict(
    zip("0123456789+-=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)
)
SUPERSCRIPTS = dict(zip("0123456789+-()ijknT", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱʲᵏⁿᵀ", strict=True))
ACCENTS = {
    r"\hat": "\u0302", r"\bar": "\u0304", r"\tilde": "\u0303", r"\dot": "\u0307",
    r"\ddot": "\u0308", r"\vec": "\u20d7", r"\check": "\u030c", r"\breve": "\u0306",
    r"\underline": "\u0332", r"\mathring": "\u030a",
}  # fmt: skip

# Signs that make a step, and other relations.
STEP_SIGNS = _commands("le ge ne approx propto sim equiv succ succeq prec preceq ll gg") | {
    "=", "<", ">", ":=", "=:",
}  # fmt: skip
RELATIONS = STEP_SIGNS | _commands(
    "in notin perp to leftarrow mapsto subset subseteq supset supseteq"
)
CONNECTIVES = _commands("implies iff Leftarrow Longleftarrow impliedby vee wedge")
OPERATORS = _commands("cdot times div otimes odot circ cup cap setminus backslash") | {"*", "/"}
BIG_OPERATORS = _commands("sum prod int iint iiint nabla partial bigcup bigcap")

OPENERS = {
    "(": ")", "[": "]", r"\{": r"\}", "{": "}", r"\langle": r"\rangle", r"\lvert": r"\rvert",
    r"\lVert": r"\rVert", r"\lfloor": r"\rfloor", r"\lceil": r"\rceil",
}  # fmt: skip
CLOSERS = frozenset(OPENERS.values())

# Functions that we know, by each name that authors give them.
FUNCTIONS = {
    name: name
    for name in _words(
        "log exp sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan erf max min det "
        "rank diag digamma trigamma"
    )
} | {"ln": "log", "tr": "trace", "Tr": "trace", "trace": "trace", "rk": "rank", "abs": "abs"}
MOMENT_NAMES = {
    "E": "expect", r"\mathbb{E}": "expect", r"\mathrm{E}": "expect", r"\mathbf{E}": "expect",
    r"\mathsf{E}": "expect", r"\mathbb{V}": "var", r"\mathrm{Var}": "var", r"\mathrm{var}": "var",
    r"\mathrm{V}": "var", r"\mathrm{Cov}": "cov", r"\mathrm{cov}": "cov",
}  # fmt: skip
OPERATOR_COMMANDS = _commands(
    "log ln exp sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan max min det lim Pr "
    "sup inf arg dim ker gcd"
)
# Runs of letters that are one name even when typed with no command around them.
BARE_WORDS = _words(
    "Var var Cov cov Corr Bias log ln exp sinh cosh tanh sin cos tan det tr Tr max min Pr "
    "MSE RSS SSE SSR SST TSS ESS MLE AIC BIC ELBO KL const"
)
# Words that, as text inside a formula, end one statement and start another.
LINKING_WORDS = frozenset(
    _words(
        "and or if for where with when so then since because hence thus otherwise else as but "
        "i.e. s.t. iff is by gives given provided while at und oder et ou"
    )
)

UPRIGHT_FONTS = _commands("mathrm operatorname text textrm textnormal textup mbox hbox textit")
TEXT_FONTS = UPRIGHT_FONTS - _commands("mathrm operatorname") | _commands("textbf textsf texttt")
FONTS = {
    r"\mathbf": r"\mathbf", r"\boldsymbol": r"\mathbf", r"\bm": r"\mathbf", r"\pmb": r"\mathbf",
    r"\bold": r"\mathbf", r"\mathbb": r"\mathbb", r"\Bbb": r"\mathbb", r"\mathbbm": r"\mathbb",
    r"\mathds": r"\mathbb", r"\mathcal": r"\mathcal", r"\mathscr": r"\mathcal",
    r"\mathsf": r"\mathsf", r"\mathfrak": r"\mathfrak", r"\mathtt": r"\mathrm",
    r"\mathit": r"\mathrm", r"\textbf": r"\mathbf", r"\textsf": r"\mathsf", r"\texttt": r"\mathrm",
} | dict.fromkeys(UPRIGHT_FONTS, r"\mathrm")  # fmt: skip
FONT_SWITCHES = {r"\bf": r"\mathbf", r"\rm": r"\mathrm", r"\cal": r"\mathcal", r"\sf": r"\mathsf"}

SIZES = _commands(
    "left right middle big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm "
    "mleft mright"
)
SPACES = _commands(", ; : ! > thinspace enspace medspace thickspace hfill") | {" ", "~", "\\ "}
INVISIBLE = SPACES | _commands(
    "displaystyle textstyle scriptstyle limits nolimits nonumber notag relax allowbreak small "
    "displaybreak qedhere hline mathopen mathclose mathop mathbin mathrel mathord it strut "
    "footnotesize large Large normalsize protect xspace nobreak mathstrut mathinner nolinebreak "
    "pause centering scriptsize scriptscriptstyle tiny medskip smallskip bigskip negthinspace "
    "qed / checkmark square blacksquare $ pounds euro"
)
# Commands whose first argument is not mathematics.
DROP_ARGUMENT = _commands(
    "label tag color textcolor colorbox hspace vspace phantom hphantom vphantom kern footnote "
    "cancelto mspace hskip href class style"
)
# Commands that only decorate their argument.
TRANSPARENT = _commands(
    "boxed cancel bcancel xcancel smash ensuremath lefteqn mathclap mathllap mathrlap substack "
    "shoveleft shoveright alert"
)
MATRIX_ENVIRONMENTS = frozenset(
    _words("matrix pmatrix bmatrix Bmatrix vmatrix smallmatrix array cases dcases")
)
