# mlVAR's first step: one lmer for each column of y, on all previous values less each subject's
# mean, and on the other columns' means. The random slopes are `correlated`, or else orthogonal.

size <- ncol(y)
y <- scale(y)
means <- apply(y, 2, function(v) ave(v, id, FUN = function(own) mean(own, na.rm = TRUE)))
later <- which(c(FALSE, diff(id) == 0))
rows <- data.frame(id = factor(id[later]), x = (y - means)[later - 1, ], m = means[later, ])
slopes <- paste0("x.", 1:size, collapse = " + ")
bar <- if (correlated) "|" else "||"
t <- matrix(0, size, size)
spent <- system.time(for (j in 1:size) {
  rows$y <- y[later, j]
  others <- paste0("m.", (1:size)[-j], collapse = " + ")
  model <- as.formula(sprintf("y ~ %s + %s + (%s %s id)", slopes, others, slopes, bar))
  fit <- suppressMessages(suppressWarnings(lmer(model, rows, REML = FALSE)))
  t[, j] <- coef(summary(fit))[1 + 1:size, "t value"]
})
report(seconds = sum(spent[1:2]), t = t)
