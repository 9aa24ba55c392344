utils::globalVariables(".data")

#' A fit as a ggplot
#'
#' These read plain R data, and give a plot to theme or add to.
#'
#' @param object A fit, or the result of [qut()] or [solution_path()].
#' @param type `"findings"` shows each feature's probability, along the chromosomes for genotypes.
#'   `"modules"` shows each module's strongest members, and `"volcano"` each feature alone.
#'   `"effects"` shows [effects.qutsparse()], `"null"` the simulated null beside the observed
#'   statistic, and `"path"` the slopes along a linear or additive model's path.
#' @param ... Not used.
#'
#' @return A ggplot.
#' @examplesIf has_python() && requireNamespace("ggplot2", quietly = TRUE)
#' library(ggplot2)
#' fit <- sparse_linear(mpg ~ ., mtcars, unpenalized = "am")
#' autoplot(fit)
#' autoplot(fit, "effects") + theme_minimal()
#' autoplot(solution_path(fit))
#' @exportS3Method ggplot2::autoplot
autoplot.qutsparse <- function(object, type = "findings", ...) {
  refuse_extra_arguments(...)
  types <- c("findings", "effects", "null", "path", "modules", "volcano")
  if (length(type) != 1 || !type %in% types) {
    stop_input("type must be one of ", quoted(types, length(types)), ", not ", deparse1(type), ".")
  }
  part <- switch(type, null = "threshold", volcano = "modules", type)
  if (type != "path" && is.null(object[[part]])) {
    stop_input("This fit has no ", type, " to plot. See plot() for its other figures.")
  }
  switch(type,
    findings = findings_plot(object),
    modules = modules_plot(object),
    volcano = volcano_plot(object$features),
    effects = effects_plot(stats::effects(object)),
    null = autoplot.qutsparse_threshold(object$threshold),
    path = autoplot.qutsparse_path(solution_path(object)) +
      ggplot2::geom_vline(xintercept = object$lambda, linetype = "dashed")
  )
}

findings_plot <- function(fit) {
  shown <- fit$features[fit$features$role != "covariate", ]
  sets <- tidy.qutsparse_findings(fit$findings)
  labels <- sprintf("%d: %s", seq_len(nrow(fit$findings)), fit$findings$feature)
  owner <- if (is.null(shown$group)) shown$feature else shown$group
  shown$finding <- factor(labels[sets$finding[match(owner, sets$term)]], labels)
  mapped <- !is.null(shown$chromosome)
  shown$place <- if (mapped) shown$position else seq_len(nrow(shown))
  if (mapped) {
    shown$chromosome <- factor(shown$chromosome, unique(shown$chromosome))
  }
  plot <- ggplot2::ggplot(shown, ggplot2::aes(.data$place, .data$probability)) +
    ggplot2::geom_segment(ggplot2::aes(xend = .data$place, yend = 0), colour = "grey50") +
    ggplot2::geom_point(ggplot2::aes(colour = .data$finding), shown[!is.na(shown$finding), ]) +
    ggplot2::expand_limits(y = 1) +
    ggplot2::labs(x = "Feature, in the order given", y = "Probability that it matters") +
    ggplot2::labs(colour = if (length(labels)) "Finding")
  if (!mapped) {
    return(plot)
  }
  plot +
    ggplot2::facet_grid(~chromosome, scales = "free_x", space = "free_x", switch = "x") +
    ggplot2::scale_x_continuous("Chromosome", breaks = NULL)
}

modules_plot <- function(fit, most = 15) {
  members <- tidy.qutsparse_modules(fit$modules)
  members <- members[sequence(fit$modules$size) <= most, ]
  owner <- if (is.null(fit$features$group)) fit$features$feature else fit$features$group
  members$statistic <- fit$features$statistic[match(members$term, owner)]
  members$term <- factor(members$term, rev(members$term))
  labels <- sprintf("Module %d: %d features", members$module, members$size)
  members$module <- factor(labels, unique(labels))
  ggplot2::ggplot(members, ggplot2::aes(.data$statistic, .data$term)) +
    ggplot2::geom_col(fill = "grey50") +
    ggplot2::labs(x = "Association with the response, alone", y = NULL) +
    if (nrow(members)) {
      ggplot2::facet_wrap(~module, scales = "free_y")
    } else {
      ggplot2::labs(subtitle = "No module was found.")
    }
}

volcano_plot <- function(features) {
  shown <- features[!is.na(features$estimate) & !is.na(features$p_value), ]
  shown$height <- -log10(pmax(shown$p_value, .Machine$double.xmin))
  kinds <- ifelse(shown$role == "needle", "Needle", ifelse(is.na(shown$module), "Other", "Module"))
  colours <- c(Needle = "#D55E00", Module = "#0072B2", Other = "grey60")
  shown$kind <- factor(kinds, names(colours))
  shown <- shown[order(shown$kind, decreasing = TRUE), ]
  ggplot2::ggplot(shown, ggplot2::aes(.data$estimate, .data$height, colour = .data$kind)) +
    ggplot2::geom_point() +
    ggplot2::scale_colour_manual(NULL, values = colours) +
    ggplot2::labs(x = "Estimate for one unit of the feature alone", y = "-log10 of the p-value")
}

effects_plot <- function(effects) {
  ratio <- !is.null(effects[["ratio"]])
  if (ratio) {
    effects[c("estimate", "low", "high")] <- effects[c("ratio", "ratio_low", "ratio_high")]
  }
  effects$term <- factor(effects$term, rev(unique(effects$term)))
  ggplot2::ggplot(effects, ggplot2::aes(.data$estimate, .data$term, colour = .data$role)) +
    ggplot2::geom_vline(xintercept = 1 * ratio, colour = "grey50") +
    ggplot2::geom_pointrange(ggplot2::aes(xmin = .data$low, xmax = .data$high), na.rm = TRUE) +
    ggplot2::labs(x = paste(if (ratio) "Ratio" else "Estimate", "and 95% interval"), y = NULL) +
    list(
      if (ratio) ggplot2::scale_x_log10(labels = as.character),
      if (!is.null(effects[["class"]])) ggplot2::facet_wrap(~class)
    )
}

#' @rdname autoplot.qutsparse
#' @exportS3Method ggplot2::autoplot
autoplot.qutsparse_threshold <- function(object, ...) {
  refuse_extra_arguments(...)
  lines <- data.frame(at = c(object$lambda, object$observed))
  lines$line <- c("Threshold", "Observed")[seq_len(nrow(lines))]
  ggplot2::ggplot(data.frame(statistic = object$draws), ggplot2::aes(.data$statistic)) +
    ggplot2::geom_histogram(bins = 50, fill = "grey60") +
    ggplot2::geom_vline(ggplot2::aes(xintercept = .data$at, colour = .data$line), lines) +
    ggplot2::labs(x = "Largest statistic with no signal", y = "Draws", colour = NULL)
}

#' @rdname autoplot.qutsparse
#' @exportS3Method ggplot2::autoplot
autoplot.qutsparse_path <- function(object, ...) {
  refuse_extra_arguments(...)
  slopes <- tidy.qutsparse_path(object, return_zeros = TRUE)
  slopes <- slopes[!startsWith(slopes$term, "(Intercept)"), ]
  slopes <- slopes[slopes$term %in% slopes$term[slopes$estimate != 0], ]
  sized <- anyNA(object$lambda)
  slopes$at <- if (sized) object$table$size[slopes$step] else slopes$lambda
  ggplot2::ggplot(slopes, ggplot2::aes(.data$at, .data$estimate, colour = .data$term)) +
    ggplot2::geom_line(show.legend = length(unique(slopes$term)) <= 15) +
    ggplot2::labs(x = if (sized) "Size" else "lambda", y = "Slope", colour = NULL) +
    if (!sized) ggplot2::scale_x_log10()
}
