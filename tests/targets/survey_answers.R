# Reads the table of survey.py, and prints the survey package's answers for each design.
suppressMessages(library(survey))
rows <- read.csv(file("stdin"))
designs <- list(
  weights = svydesign(~1, weights = ~w, data = rows),
  strata = svydesign(~1, strata = ~stratum, weights = ~w, data = rows),
  clusters = svydesign(~school, weights = ~1, data = rows),
  all = svydesign(~psu, strata = ~stratum, weights = ~w, data = rows, nest = TRUE)
)

# The second-order test of equal means, from the covariance that the package gives them.
test_means <- function(means, sizes, design) {
  form <- diag(sizes) - outer(sizes, sizes) / sum(sizes)
  effects <- form %*% vcov(means)
  trace <- sum(diag(effects))
  df <- trace^2 / sum(diag(effects %*% effects))
  c(coef(means) %*% form %*% coef(means) / trace, df, df * degf(design))
}
wald <- function(formula, design, term) unname(summary(svyglm(formula, design))$coefficients[term, "t value"]^2)

cat("design,question,value\n")
for (name in names(designs)) {
  design <- designs[[name]]
  say <- function(question, values) cat(sprintf("%s,%s,%.12g\n", name, question, values), sep = "")
  table_test <- function(formula, design) with(svychisq(formula, design), c(statistic, parameter, p.value))
  by_area <- function(formula) svyby(formula, ~area, design, svymean, covmat = TRUE)
  sizes <- as.vector(svytable(~area, design))
  say("bought by area", table_test(~area + bought, design))
  say("grade by area", table_test(~area + grade, design))
  say("bought by area among men", table_test(~area + bought, subset(design, sex == "m")))
  say("spend by area", test_means(by_area(~spend), sizes, design))
  say("rank by area", test_means(by_area(~grade), sizes, design))
  say("spend by sex", wald(spend ~ sex, design, "sexm"))
  say("difference by sex", wald(spend ~ sex * arm, design, "sexm:armtreated"))
  say("errors of spend", SE(by_area(~spend)))
  say("errors of top two grades", SE(by_area(~as.numeric(grade >= 2))))
  ratios <- svyby(~claims, ~area, design, svyratio, denominator = ~years, covmat = TRUE)
  say("ratios", c(coef(ratios), SE(ratios)))
  say("ratio by area", test_means(ratios, as.vector(coef(svyby(~years, ~area, design, svytotal))), design))
  say("difference", summary(svyglm(spend ~ arm, design))$coefficients["armtreated", 1:2])
  say("df", degf(design))
}
