"""Ways of writing that belong to one subject: time series, backpropagation, likelihoods."""

import pytest

from derive.checker.run import check_source


def last(text):
    return check_source(text, "markdown").steps[-1]


WHITE_NOISE = r"The $u_t$ are i.i.d. with mean zero and variance $\sigma^2$. "
NEURON = r"Let $z = wx + b$, $a = \sigma(z)$, $L = (a - y)^2/2$, where $\sigma$ is the sigmoid. "
LAYERS = r"Let $z = ux$, $h = \tanh(z)$, $o = vh$ and $L = (o - y)^2$. "
LINE = r"The model is $y_i = a + b x_i + e_i$, with $S = \sum_{i=1}^n (y_i - a - b x_i)^2$. "
BOND = r"The price is $P(y) = \sum_{k=1}^n c_k (1+y)^{-k}$. "
COST = r"Let $J(w) = \frac12 \sum_{i=1}^m (\sum_{k=1}^d w_k x_{ik} - y_i)^2$. "
BELLMAN = r"Let $P$ be an $n \times n$ matrix, and $v$ and $r$ vectors. "
LINEAR_LAYER = (
    r"Let $W \in \mathbb{R}^{m \times n}$, $x \in \mathbb{R}^n$ and $y \in \mathbb{R}^m$. "
    r"The loss is $L = \frac12 \|Wx - y\|^2$. "
)
ERROR = r"We minimise $E(w) = \sum_{i=1}^n (y_i - w x_i)^2$. "
CENTRED = "The slope uses the centred product. "
TWO_BY_TWO = r"Let $A = \begin{pmatrix} 2 & 1 \\ 5 & 3 \end{pmatrix}$, with "


# Each has a slot, what belongs there, and a slip.
@pytest.mark.parametrize(
    ("text", "right", "slip"),
    [
        (WHITE_NOISE + r"$$v = Var(u_t) + 4Var(u_{t-1}) = @\sigma^2$$", "5", "3"),
        (NEURON + r"$$\frac{\partial L}{\partial w} = (a - y) a (1 - a) @$$", "x", "w"),
        (LAYERS + r"$$\frac{\partial L}{\partial u} = 2(o - y) v (1 @ h^2) x$$", "-", "+"),
        (LINE + r"$$\frac{\partial S}{\partial a} = @2\sum_{i=1}^n (y_i - a - b x_i)$$", "-", ""),
        (BOND + r"$$\frac{dP}{dy} = -\sum_{k=1}^n k c_k (1+y)^{-k @ 1}$$", "-", "+"),
        (
            COST + r"$$\frac{\partial J}{\partial w_j} = "
            r"@\sum_{i=1}^m (\sum_{k=1}^d w_k x_{ik} - y_i) x_{ij}$$",
            "",
            "2",
        ),
        (
            TWO_BY_TWO + r"$$A^{-1} = \begin{pmatrix} @ \end{pmatrix}$$",
            r"3 & -1 \\ -5 & 2",
            r"2 & -1 \\ -5 & 3",
        ),
        (r"So $$\frac{d}{dt}(K_t L_t) = L_t \frac{dK_t}{dt} @ K_t \frac{dL_t}{dt}$$", "+", "-"),
        (r"$$L = (\prod_{i=1}^n r^{y_i} e^{-r}) r^a = r^{a + \sum_{i=1}^n y_i} e^{-@r}$$", "n", ""),
        (
            r"$$L = \prod_{i=1}^n r^{y_i} e^{-r} e^{-br} = r^{\sum_{i=1}^n y_i} e^{-(b + @)r}$$",
            "n",
            "1",
        ),
        (r"$$V = (X^T X)^{-1} X^T X (X^T X)^{-1} = @$$", "(X^T X)^{-1}", "X^T X"),
        (r"For constants $a, b$, $$c = abE[XY] - abE[X]E[Y] = @ Cov(X, Y)$$", "ab", "a"),
        (r"We have $$v = w + av + bv$$ so $$v = \frac{w}{1 - a @ b}$$", "-", "+"),
        (r"Equilibrium requires $$Y = a + c(Y-T) + I + G \\ (1-c)Y = a @ cT + I + G$$", "-", "+"),
        (r"$$f(b) = f(a) + f(c) \implies f(a) = f(b) @ f(c)$$", "-", "+"),
        (r"$$L = \prod_{i=1}^n (1-p)^{x_i} p = (1-p)^{\sum_{i=1}^n x_i} p@$$", "^n", ""),
        (r"The condition is $p'(Q) = 80 - 4Q = 0$, so $Q^* = @$.", "20", "25"),
        (
            r"$$\frac{n}{r} - \sum_{i=1}^n x_i = 0$$ gives $$\hat r = @$$",
            r"n / \sum_{i=1}^n x_i",
            r"\frac1n \sum_{i=1}^n x_i",
        ),
        (r"$$a k^2 - b = 0 \implies k_{gold}^2 = @$$", "b/a", "a/b"),
        (BELLMAN + r"$$v - gPv = r$$ and hence $$v = (I @ gP)^{-1} r$$", "-", "+"),
        (LINEAR_LAYER + r"$$\nabla_x L = W@(Wx - y)$$", "^T", ""),
        (r"By bilinearity, $$c = Cov(X, Y) - 6Cov(Y, X) = -@Cov(X, Y)$$", "5", "7"),
        (r"For the total, $$S = \sum_{i=1}^n (x_i - c) = \sum_{i=1}^n x_i - @c$$", "n", ""),
        (r"With $TP = 40$ and $FP = 10$, $$p = \frac{TP}{TP + FP} = @$$", "0.8", "0.7"),
        (r"$$I = 497 \pm 2.131 \times 1.2 = 497 \pm @$$", "2.56", "2.76"),
        (
            r"Let $f(x) = x^2 - 2$. $$y = \frac{f(a_k)}{f'(a_k)} = \frac{a_k^2 - 2}{@a_k}$$",
            "2",
            "",
        ),
        (
            r"$$g = \nabla_w \log p_w(x) = @\frac{\nabla_w p_w(x)}{p_w(x)}$$",
            "",
            "-",
        ),
        (r"$$m = \frac1@ = \int_0^1 x \, dx$$", "2", "3"),
        (r"Let $f(x, y) = x^3 - 3xy$. Then $$f_x = 3x^2 - 3@$$", "y", "x"),
        (ERROR + r"$$\frac{dE}{dw} = @2\sum_{i=1}^n x_i (y_i - w x_i)$$", "-", ""),
        (TWO_BY_TWO + r"$$AA = \begin{pmatrix} 9 & 5 \\ 25 & @ \end{pmatrix}$$", "14", "15"),
        (r"Use the constraint: $$2(2y) + 4y = 120 \\ @y = 120$$", "8", "6"),
        (r"Find $\pi$. $$\int_0^\pi x \cos x \, dx = @\int_0^\pi \sin x \, dx$$", "-", ""),
        (
            CENTRED
            + r"$$S = \sum_{i=1}^n (x_i - \bar x) y_i = \sum_{i=1}^n x_i y_i - @\bar x \bar y$$",
            "n",
            "",
        ),
        (
            r"For random $X$ and $Y$ and constants $a, b$, $$c = Cov(aX, bY) = @Cov(X, Y)$$",
            "ab",
            "2ab",
        ),
        (r"Let $P = 8 - 4Q$ and $R = (8 - 4Q)Q$. $$M = \frac{dR}{dQ} = 8 - @Q$$", "8", "4"),
        (r"$$m = 9000 + 10\,000 = \$@\,000$$", "19", "18"),
        (r"$$v = Var(Y - b(C - EC)) = Var(Y) @ 2b Cov(Y, C) + b^2 Var(C)$$", "-", "+"),
        (r"Let $R = PQ$. Demand is $P = 12 - 3Q$. So $$\frac{dR}{dQ} = 12 - @Q$$", "6", "3"),
        (r"At rate $i$, $$F = (1 + i)^2 P = (1 + @i + i^2) P$$", "2", ""),
        (r"Let $f(d) = d^3$. Then $$\frac{\partial f}{\partial d} = @d^2$$", "3", "2"),
    ],
)
def test_the_right_step_is_confirmed_and_the_slip_is_caught(text, right, slip):
    assert last(text.replace("@", right)).verdict in ("proved", "tested")
    assert last(text.replace("@", slip)).verdict == "wrong"


@pytest.mark.parametrize(
    "text",
    [
        r"$$H = \frac12 + \frac12 + \frac34 = 1.75 \text{ bits}$$",
        r"$$g = 100 \times 0.05 = 5\%$$",
        r"$$p = \frac{P(+ \mid D) P(D)}{P(+)} = P(D | +)$$",
        r"$$p = 1 - \Phi(2) \approx 0.0228$$",
        r"$$m = \frac KL L = K$$",
        r"Let $X$ be the return on an asset, with mean $\mu$. $$u = E[2X] = 2\mu$$",
        r"So $\hat m = \bar x$. $$s = \sum_{i=1}^n (x_i - \bar x) = 0$$",
        r"Let $X$ be of full rank, $P = X(X^TX)^{-1}X^T$. $$Q = P^2 = P$$",
        r"$$m = r^Tr + r^Tr = 2r^\top r$$",
        r"$$m = \log E[2X] = \log(2E[X])$$",
        r"$$m = 2\bar y_{..} = \bar y_{..} + \bar y_{..}$$",
        r"{In matrix form.} Consider $y = Xb$, where $X$ is $n \times k$. $$S = y'Xb = b'X'y$$",
        r"$$w = (-|a + b|)^2 = (a + b)^2$$",
        r"Let $u = x^2 y$. $$m = \frac{\partial u/\partial x}{\partial u/\partial y} = 2y/x$$",
        r"$$m = \int_0^1 \int_0^x 8xy \, dy \, dx = 1$$",
    ],
)
def test_these_are_confirmed(text):
    assert last(text).verdict == "proved"


@pytest.mark.parametrize(
    "text",
    [
        # True, by facts that the kernel lacks.
        r"$$f = (1 + c e^{-i\omega})(1 + c e^{i\omega}) = 1 + c^2 + 2c\cos\omega$$",
        r"$$z = (a + bi)(a - bi) = a^2 + b^2$$",
        r"Suppose $E[u_t^2] = s$. $$v = E[u_t^2] + 4E[u_{t-1}^2] = 5s$$",
        # False, though true in a reading that nobody means.
        r"$$z = |e^{it}| = e^{it}$$",
        r"$$r = \frac{1}{20} = 0.05\%$$",
        r"$$L = \prod_{i=1}^n r^{y_i} \cdot e^{-r} = r^{\sum_{i=1}^n y_i} e^{-r}$$",
        r"Let $P = 12 - 3Q$ and $R = PQ$. So $$\frac{dR}{dQ} = P$$",
        "1) If $a = 1$, there is nothing to show.\n\n2) For the rest, $$g = a^2 x = x$$",
        r"Let $Z$ be random and the variance of $X$ finite. $$v = Var(Z) + 1 = X + 1$$",
        r"Let $b = 1$ and $m = \log a$. Then $$c = 2m = 2\log a + 3\log b$$",
        r"$$d = f(x) + f(y) \ge f(x + y)$$",
    ],
)
def test_these_are_left_open(text):
    assert last(text).verdict == "undecided"


@pytest.mark.parametrize(
    "text",
    [
        r"$$AB = I \implies B = A^{-1}$$",
        r"She loses 64 with probability 0.25. $$E[w] = 0.75(100) + 0.25(36) = 84$$",
        r"$$L = w^2 - aw - bt$$ Set the derivative with respect to $w$ to zero: $$2w = a$$",
        r"Solve it. $$2y = 4x - 2 + 2Cx \\ y = 2x - 1 + Cx$$ At the start this gives $1 = -1 + C$.",
        r"Solve it. Adding two rows gives $2x + 3y = 8$. Adding two more gives $3x + y = 5$.",
        r"The entries of $q$ and $k$ are independent with mean 0. "
        r"$$v = Var(\sum_{i=1}^d q_i k_i) = \sum_{i=1}^d Var(q_i k_i) = d$$",
        r"Let $S = \sum_{i=1}^N Z_i$ be a sum of iid claims with mean $m$ and variance $v$. "
        r"$$Var(S) = E[Nv] + Var(Nm) = vE[N] + m^2 Var(N)$$",
        r"For any real $x$, $$m = |x - 1| = 1 - x \quad \text{for } x < 1$$",
        r"$$m = \int_0^\infty e^{rx} e^{-x/c} dx = \frac{c}{1 - cr}$$",
        r"In series $R = 0.9^3 = 0.729$. In parallel $R = 1 - (1 - 0.9)^3 = 0.999$.",
        r"Supply is $Q = 3P - 30$. Sellers now pay a tax, so $Q = 3(P - 5) - 30 = 3P - 45$.",
        r"We see $x = z + e$. Let $e$ be random. $$Cov(x, e) = Cov(z + e, e) = Cov(e, z + e)$$",
        r"Case $s < 1$: $$F(s) = s^2/2$$ Case $s > 1$: $$F(s) = 1 - (2 - s)^2/2$$ "
        r"so $p = F(1.5) - F(0.5) = 0.875 - 0.125$.",
        r"$$g_a = n/a - S \\ g_b = ab - n/a + S$$ Setting the first to zero gives $$a = n/S$$",
        r"$$v = E[Var(X | T)] + Var(E[X | T]) = E[T^2] + Var(2T)$$",
        r"$$CS = \int_0^{20} (40 - 2q)\,dq = 400$$",
        r"$$\rho(k) = a\rho(k-1) + b\rho(k-2)$$ so $$\rho(1) = a + b\rho(1)$$",
        r"$$\frac{\partial s_i}{\partial z_j} = -s_i s_j$$ "
        r"In all, $\partial s_i/\partial z_j = s_i(\delta_{ij} - s_j)$.",
        r"Let $M = \max_i X_i$. $$E[M] = \int_0^c x \frac{n x^{n-1}}{c^n} dx \\ "
        r"E[M^2] = \int_0^c x^2 \frac{n x^{n-1}}{c^n} dx$$",
        r"$$(x - 4)(x + 3) = 0$$ and so $x = -3$.",
        r"Let $X$ be a matrix. The hat matrix is idempotent. $$n - 1 = 9$$ Next we have $n = 20$.",
    ],
)
def test_these_raise_no_alarm(text):
    assert not check_source(text, "markdown").wrong


@pytest.mark.parametrize(
    "text",
    [
        r"Let $y = m + u$, with $E[u] = 0$ and $b = 2y$. Then $$b = 2m - 2u$$",
        r"$$c = Cov(X, X - e) = Cov(X, X) + Cov(X, e)$$",
        r"$$g = \frac{\partial}{\partial w_j} (h_w(x) - y)^2 = "
        r"2(h_w(x) + y) \frac{\partial}{\partial w_j} h_w(x)$$",
        r"The claims are independent. $$v = Var(S) = E[Var(S | N)] - Var(E[S | N])$$",
        r"$$g = \nabla_\theta E_{x \sim p_\theta}[f(x, \theta)] = "
        r"E_{x \sim p_\theta}[\nabla_\theta f(x, \theta)]$$",
        r"$$M = (A + uv^T)^{-1} = A^{-1} - \frac{A^{-1}uv^TA^{-1}}{1 + vA^{-1}u}$$",
    ],
)
def test_these_false_steps_are_not_confirmed(text):
    assert last(text).verdict not in ("proved", "tested")


def test_a_bound_after_an_equation_is_its_condition():
    steps = check_source(r"$$m = \sqrt{x^2} = x, \qquad x > 0$$", "markdown").steps
    assert [step.verdict for step in steps] == ["given", "proved", "given"]


def test_an_inner_product_that_divides_is_one_condition():
    step = last(r"Let $u, v$ be vectors. $$c = \frac{2 u^T v}{u^T v} = 2$$")
    assert (step.verdict, len(step.conditions)) == ("proved", 1)
