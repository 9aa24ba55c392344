#' Find the few features that matter, with a sparse neural network
#'
#' Fits a network whose first layer is penalised at the quantile universal threshold, so that there
#' is nothing to tune or cross-validate. The selected features are called needles.
#'
#' @param x The features, with samples in rows: a matrix, a sparse matrix or a data frame. Factors
#'   are coded, and enter as a whole. Or a formula. Or a Bioconductor `ExpressionSet` or
#'   `SummarizedExperiment`, with genes in rows, such as a `SingleCellExperiment`. Or what
#'   [read_plink()] gives. Sparse data stay sparse. A named list of matrices or data frames holds
#'   blocks of features, such as mRNA and proteins.
#' @param y The response: numbers, counts, class labels, an ordered factor, a matrix of successes
#'   and failures, or a [survival::Surv()] object. Or the name of a column of `x`, or of its table
#'   of samples. After a formula, the data.
#' @param family `"gaussian"`, `"binomial"`, `"multinomial"`, `"poisson"` or `"negative_binomial"`;
#'   `"ordinal"`, which an ordered factor implies; or `"cox"`, which a `Surv` response implies.
#'   [gaussian()], [binomial()] and [poisson()] serve too.
#' @param offset,trials,matched,entry For each row, as `weights` is: the log of a count's exposure;
#'   the trials behind its successes; its matched set of cases and controls; and the time after
#'   which it is at risk. A formula may say `offset()`, `cbind(successes, failures)`, `strata()` and
#'   `Surv(start, stop, event)` instead.
#' @param positive Of two classes, the one whose odds are modelled. The default is the label that
#'   sorts last, with a warning if a factor's levels are in the other order.
#' @param normalize `"log_cpm"` turns raw counts into log2(1 + counts per million), and `"clr"`
#'   turns counts or shares of a whole into centred log-ratios.
#' @param hidden The most neurons in each hidden layer. By default there is one layer, as wide as
#'   the data ask for.
#' @param activation `"softplus"` or `"relu"`.
#' @param method `"calibrated"` holds false alarms near `alpha` whatever the units. `"paper"` is the
#'   method of Sardy, Hengartner, Bobenko and Lin as published.
#' @param alpha The chance of reporting any needle when there is none. Unlike glmnet's `alpha`, it
#'   is not a mix of penalties.
#' @param lambda The penalty. `NULL` means the threshold, and `"cv"` cross-validation.
#' @param weights,strata,clusters,status For each row: its weight, its batch (for survival, with a
#'   baseline hazard of its own), its subject (for replicates and pairs),
#'   and for survival 1 for an event or 0 for censoring. Each is a vector or
#'   names a column, which is then not a feature. Named vectors, and a named `y`, are lined up
#'   with the row names. If a column such as `donor` shows that rows share a subject, it gives the
#'   clusters, with a warning. `clusters = FALSE` says that the rows are independent.
#' @param unpenalized Covariates that always stay in, as names, positions or flags of columns.
#' @param adjust Whether covariates enter as a `"spline"` or as `"linear"` terms.
#' @param groups Columns that enter together: a label for each column, or a list of names or
#'   positions. The columns of a term such as `poly(x, 3)` are a group by default.
#' @param missing `"raise"` an error at `NA`, `"drop"` the incomplete rows, or `"impute"` the gaps
#'   in features. A row that lacks a covariate is left out.
#' @param null How the threshold is simulated: `"permutation"` or `"gaussian"`.
#' @param draws How many times to simulate it.
#' @param nfolds,foldid The number of folds for cross-validation, or each row's fold.
#' @param starts How many starts to try.
#' @param refit Whether the paper's method ends with an unpenalised fit of the weights that survive.
#' @param start_params The first start, in the form of `fit$layers`.
#' @param seed The same seed gives the same fit, in R and in Python. `NULL` draws one from R's
#'   generator, which is otherwise left alone.
#' @param n_jobs The number of threads. The default is all the cores.
#' @param progress Whether to show progress. The default is to show it on a terminal.
#' @param data The data for a formula: a data frame or a Bioconductor object.
#' @param assay The name or position of a Bioconductor object's assay. The default is the first.
#'   New data are read from the assay of the same name.
#' @param background With `"auto"`, the probabilities and findings allow for modules and for many
#'   tiny effects, as far as the data ask for them. `FALSE` leaves both out, as suits a designed
#'   experiment. With `TRUE`, the threshold and the needles allow for hidden batches and relatedness
#'   too. Or give a kinship matrix, which is matched to the rows by its names if it has any.
#' @param subset The rows to fit, as flags, positions or names. With a formula it may use the data.
#' @param na.action [na.omit()] or [na.exclude()], which are `missing = "drop"`. With the second,
#'   [fitted()] and [residuals()] have `NA` in the rows that were left out. The default is an error.
#' @param treatment Each row's arm, as a vector or the name of a column. It is a covariate, and any
#'   feature or other covariate may modify its effect.
#' @param cause For survival with several kinds of event, the one of interest: a value of `status`,
#'   or a state of a multi-state [survival::Surv()].
#' @param prior Each feature's relative prior odds, by its name or in order.
#' @param effort Multiplies the length of the chains behind the findings.
#'
#' @return A list of plain R data, so it survives [saveRDS()] and parallel workers. It has the
#'   rows that were fitted, until [remove_data()] takes them out. It holds:
#'   * `answer`: the result in sentences, with which printing and [summary()] begin.
#'   * `needles`: the names of the selected features, strongest first.
#'   * `table`: a row for each needle, with the finding or module that it `stands_for`, and the
#'     correlated features that could stand in for it.
#'   * `findings`: a row for each distinct signal, with the `members` of which at least one matters,
#'     and the `probability` of that, which is 0.95 or more. See also [discoveries()].
#'   * `modules`: a row for each group of features that move together and follow the response
#'     beyond the findings, with its `members`, strongest first, its `size` and its family-wise
#'     `p_adjusted`. The data cannot say which members matter, and what they share may be a batch.
#'   * `modifiers`: as `findings`, for what changes the effect of a `treatment`.
#'   * `features`: a row for every feature, with the `probability` that it matters, the number of
#'     its `module`, and its `estimate`, `std_error` and `p_value` alone, given the covariates.
#'   * `background_share`: the share of the variance that hidden batches and tiny effects carry.
#'   * `support`: a flag for each column of `x`.
#'   * `lambda`, `threshold` (see [qut()]), `objective`, `converged`, `rsquared` and `seed`.
#'   * `n_neurons`, `first_layer` and `layers`: the live network, in the units of `x`.
#'   * `model`: the bytes of the file that Python's `qutsparse.load` opens.
#'
#'   The coefficients have no standard errors, which selection would make wrong. For intervals, see
#'   [effects.qutsparse()].
#'
#' @section Conditions:
#' Errors inherit from `qutsparse_error`, and are a `qutsparse_input_error`, `qutsparse_fit_error`
#' or `qutsparse_setup_error`. Warnings inherit from `qutsparse_warning`, and are a
#' `qutsparse_data_warning` or `qutsparse_convergence_warning`.
#'
#' @section Python:
#' The computing is done by a copy of the Python package that is installed with this one. See
#' [install_python()] for what it needs.
#'
#' @seealso [predict.qutsparse()], [plot.qutsparse()], [validate_fit()], [effect_curve()],
#'   [compare_baselines()], [sparse_linear()].
#' @examplesIf has_python()
#' set.seed(1)
#' x <- matrix(rnorm(100 * 50), 100)
#' y <- 2 * x[, 3] - x[, 7] + rnorm(100, sd = 0.3)
#' fit <- qutsparse(x, y)
#' fit$needles
#' summary(fit)
#'
#' qutsparse(mpg ~ ., mtcars, unpenalized = "am")
#' @export
qutsparse <- function(x, y = NULL, family = "gaussian", hidden = NULL, activation = NULL,
                      method = "calibrated", alpha = 0.05, lambda = NULL, weights = NULL,
                      strata = NULL, clusters = NULL, status = NULL, unpenalized = NULL,
                      adjust = "spline", groups = NULL, missing = "raise", null = NULL,
                      draws = NULL, nfolds = NULL, foldid = NULL, starts = NULL, refit = NULL,
                      start_params = NULL, seed = 0, n_jobs = NULL, progress = NULL, data = NULL,
                      assay = NULL, background = "auto", effort = 1, positive = NULL,
                      normalize = NULL, offset = NULL, trials = NULL, matched = NULL,
                      entry = NULL, subset = NULL,
                      na.action = NULL, # nolint: object_name_linter.
                      treatment = NULL, cause = NULL, prior = NULL) {
  fit_model("SparseNetwork", environment(), match.call(), parent.frame())
}
