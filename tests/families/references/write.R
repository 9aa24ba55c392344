# Simulates study.csv, and stores what R's own functions make of it. Run it in this folder.
library(survival)
set.seed(1)
n <- 120
study <- data.frame(
  age = round(rnorm(n, 60, 10)), arm = sample(c("a", "b", "c"), n, TRUE),
  noise = round(rnorm(n), 2), exposure = round(rnorm(n), 2), trials = sample(9, n, TRUE),
  site = sample(c("north", "south", "west"), n, TRUE), set = rep(1:24, each = 5),
  weight = round(runif(n, 0.5, 3), 1), start = sample(0:4, n, TRUE)
)
score <- 0.04 * (study$age - 60) + 0.6 * (study$arm == "b")
study$size <- round(score + rnorm(n), 2)
study$count <- rnbinom(n, 2, mu = exp(1 + score + study$exposure))
study$successes <- rbinom(n, study$trials, plogis(score))
study$case <- rbinom(n, 1, plogis(score - 0.5))
study$lone <- ave(score + rlogis(n), study$set, FUN = function(own) own == max(own))
study$grade <- findInterval(score + rlogis(n), c(-1, 0.3, 1.5))
study$stop <- study$start + ceiling(5 * rexp(n, exp(score)))
study$event <- rbinom(n, 1, 0.75)
write.csv(study, "study.csv", row.names = FALSE, quote = FALSE)

tight <- glm.control(1e-12, 100)
with_count <- count ~ age + arm + offset(exposure)
fits <- list(
  gaussian = lm(size ~ age + arm, study, weights = weight),
  binomial = glm(case ~ age + arm, binomial, study, control = tight),
  poisson = glm(with_count, poisson, study, control = tight),
  negative_binomial = MASS::glm.nb(with_count, study, control = tight),
  trials = glm(cbind(successes, trials - successes) ~ age + arm, binomial, study, control = tight),
  one_case = clogit(lone ~ age + arm + strata(set), study),
  many_cases = clogit(case ~ age + arm + strata(set), study),
  ordinal = MASS::polr(
    ordered(grade) ~ age + arm, study,
    Hess = TRUE, control = list(reltol = 1e-14, ndeps = rep(1e-5, 6))
  ),
  cox = coxph(Surv(stop, event) ~ age + arm, study),
  strata = coxph(Surv(stop, event) ~ age + arm + strata(site), study),
  entry = coxph(Surv(start, stop, event) ~ age + arm, study),
  clusters = coxph(Surv(start, stop, event) ~ age + arm + strata(site), study, cluster = 1:n %/% 2),
  weights = coxph(Surv(stop, event) ~ age + arm, study, weights = weight)
)

terms <- c("age", "armb", "armc")
effects <- do.call(rbind, Map(function(fit, model) {
  ends <- if (model == "gaussian") confint(fit) else confint.default(fit)
  data.frame(model, estimate = coef(fit)[terms], low = ends[terms, 1], high = ends[terms, 2])
}, fits, names(fits)))
write.csv(effects, "effects.csv", row.names = FALSE, quote = FALSE)

new <- study[1:3, ]
predictions <- do.call(rbind, Map(function(fit, model) {
  value <- if (inherits(fit, "coxph")) {
    sapply(1:3, function(row) {
      own <- new[row, c("age", "arm", "site")]
      summary(survfit(fit, own), times = c(2, 4.5, 9), extend = TRUE)$surv
    })
  } else {
    t(predict(fit, new, type = if (model == "ordinal") "probs" else "response"))
  }
  data.frame(model, value = as.vector(value))
}, fits[-(6:7)], names(fits)[-(6:7)]))
write.csv(predictions, "predictions.csv", row.names = FALSE, quote = FALSE)
