"""The moves from which `prove` and `expand` are made, in the order in which they are tried."""

from derive.solver.identities import elementary, matrices, moments, sums

RULES = (
    elementary.unfold,
    matrices.norms,
    matrices.transposes,
    *elementary.DERIVATIVES,
    matrices.open_under_gradient,
    matrices.gradient,
    elementary.use_facts,
    moments.unfold_mean,
    moments.drop_constants,
    moments.variance_of_sum,
    moments.covariance_of_sums,
    moments.scale,
    moments.symmetry,
    moments.uncorrelated,
    moments.double_sum,
    elementary.logarithms,
    sums.open_inside,
    sums.of_constant,
    sums.split,
    sums.constants_in_front,
    sums.rename_index,
    sums.as_mean,
    sums.product_of_powers,
    elementary.collect,
    moments.open_inside,
    moments.linearity,
    moments.tower,
    moments.condition,
    moments.independent,
    moments.second_moment,
    matrices.inverse_of_product,
    matrices.cancel,
    matrices.trace_of_sum,
    matrices.trace_of_identity,
    matrices.determinant_of_product,
    elementary.multiply_out,
    elementary.add_exponents,
    matrices.same_number,
    matrices.cycle_to_cancel,
)

# Moves that `expand` has no reason to make, but that bring the two sides of a claim together.
TO_MEET = (
    moments.as_expectations,
    matrices.number_as_trace,
    matrices.cycle,
    sums.last_term,
    elementary.pythagoras,
    sums.unfold_means,
)

# Multiplying out would undo it, so it ends a chain.
LAST = elementary.common_denominator
