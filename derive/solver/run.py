"""From a problem to its derivation."""

from derive.solver.board import Slip
from derive.solver.derivation import Derivation
from derive.solver.input.problem import Problem


def run(problem: Problem, slip: Slip | None = None) -> Derivation:
    if problem.task in ("prove", "expand"):
        from derive.solver.identities.chains import derive_identity

        return derive_identity(problem, slip)
    from derive.solver.optimise.solve import solve

    return solve(problem, slip)
