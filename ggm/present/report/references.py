"""The papers that a methods paragraph can cite: in APA style, by their short form."""

REFERENCES = {
    "Bao et al., 2019": "Bao, Z., Hu, J., Pan, G., & Zhou, W. (2019). Canonical correlation "
    "coefficients of high-dimensional Gaussian vectors: Finite rank case. The Annals of "
    "Statistics, 47(1), 612–640.",
    "Bartlett, 1935": "Bartlett, M. S. (1935). Some aspects of the time-correlation problem in "
    "regard to tests of significance. Journal of the Royal Statistical Society, 98(3), 536–543.",
    "Benjamini & Hochberg, 1995": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false "
    "discovery rate: A practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society: Series B, 57(1), 289–300.",
    "Benjamini & Yekutieli, 2001": "Benjamini, Y., & Yekutieli, D. (2001). The control of the "
    "false discovery rate in multiple testing under dependency. The Annals of Statistics, 29(4), "
    "1165–1188.",
    "Blondel et al., 2008": "Blondel, V. D., Guillaume, J.-L., Lambiotte, R., & Lefebvre, E. "
    "(2008). Fast unfolding of communities in large networks. Journal of Statistical Mechanics: "
    "Theory and Experiment, 2008(10), P10008.",
    "Breitung et al., 2022": "Breitung, J., Kripfganz, S., & Hayakawa, K. (2022). Bias-corrected "
    "method of moments estimators for dynamic panel data models. Econometrics and Statistics, 24, "
    "116–132.",
    "Demarta & McNeil, 2005": "Demarta, S., & McNeil, A. J. (2005). The t copula and related "
    "copulas. International Statistical Review, 73(1), 111–129.",
    "Dempster et al., 1977": "Dempster, A. P., Laird, N. M., & Rubin, D. B. (1977). Maximum "
    "likelihood from incomplete data via the EM algorithm. Journal of the Royal Statistical "
    "Society: Series B, 39(1), 1–38.",
    "Efron, 2010": "Efron, B. (2010). Large-scale inference: Empirical Bayes methods for "
    "estimation, testing, and prediction. Cambridge University Press.",
    "Epskamp et al., 2018": "Epskamp, S., Borsboom, D., & Fried, E. I. (2018). Estimating "
    "psychological networks and their accuracy: A tutorial paper. Behavior Research Methods, "
    "50(1), 195–212.",
    "Finegold & Drton, 2011": "Finegold, M., & Drton, M. (2011). Robust graphical modeling of gene "
    "networks using classical and alternative t-distributions. The Annals of Applied Statistics, "
    "5(2A), 1057–1080.",
    "Foygel & Drton, 2010": "Foygel, R., & Drton, M. (2010). Extended Bayesian information "
    "criteria for Gaussian graphical models. Advances in Neural Information Processing Systems, "
    "23, 604–612.",
    "Friedman et al., 2008": "Friedman, J., Hastie, T., & Tibshirani, R. (2008). Sparse inverse "
    "covariance estimation with the graphical lasso. Biostatistics, 9(3), 432–441.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65–70.",
    "Hotelling, 1936": "Hotelling, H. (1936). Relations between two sets of variates. Biometrika,"
    " 28(3/4), 321–377.",
    "Lauritzen, 1996": "Lauritzen, S. L. (1996). Graphical models. Oxford University Press.",
    "Liang & Zeger, 1986": "Liang, K.-Y., & Zeger, S. L. (1986). Longitudinal data analysis using"
    " generalized linear models. Biometrika, 73(1), 13–22.",
    "Liu et al., 2009": "Liu, H., Lafferty, J., & Wasserman, L. (2009). The nonparanormal: "
    "Semiparametric estimation of high dimensional undirected graphs. Journal of Machine Learning "
    "Research, 10, 2295–2328.",
    "Mardia, 1970": "Mardia, K. V. (1970). Measures of multivariate skewness and kurtosis with "
    "applications. Biometrika, 57(3), 519–530.",
    "Nickell, 1981": "Nickell, S. (1981). Biases in dynamic models with fixed effects. "
    "Econometrica, 49(6), 1417–1426.",
    "Olsson, 1979": "Olsson, U. (1979). Maximum likelihood estimation of the polychoric "
    "correlation coefficient. Psychometrika, 44(4), 443–460.",
    "Pope, 1990": "Pope, A. L. (1990). Biases of estimators in multivariate non-Gaussian "
    "autoregressions. Journal of Time Series Analysis, 11(3), 249–258.",
    "Schäfer & Strimmer, 2005": "Schäfer, J., & Strimmer, K. (2005). A shrinkage approach to "
    "large-scale covariance matrix estimation and implications for functional genomics. "
    "Statistical Applications in Genetics and Molecular Biology, 4(1), Article 32.",
    "Smyth, 2004": "Smyth, G. K. (2004). Linear models and empirical Bayes methods for assessing "
    "differential expression in microarray experiments. Statistical Applications in Genetics and "
    "Molecular Biology, 3(1), Article 3.",
    "van Borkulo et al., 2023": "van Borkulo, C. D., van Bork, R., Boschloo, L., Kossakowski, J. "
    "J., Tio, P., Schoevers, R. A., Borsboom, D., & Waldorp, L. J. (2023). Comparing network "
    "structures on three aspects: A permutation test. Psychological Methods, 28(6), 1273–1285.",
    "Vinod, 1976": "Vinod, H. D. (1976). Canonical ridge and econometrics of joint production. "
    "Journal of Econometrics, 4(2), 147–166.",
    "White, 1980": "White, H. (1980). A heteroskedasticity-consistent covariance matrix estimator"
    " and a direct test for heteroskedasticity. Econometrica, 48(4), 817–838.",
    "Winkler et al., 2020": "Winkler, A. M., Renaud, O., Smith, S. M., & Nichols, T. E. (2020). "
    "Permutation inference for canonical correlation analysis. NeuroImage, 220, Article 117065.",
    "Witten et al., 2009": "Witten, D. M., Tibshirani, R., & Hastie, T. (2009). A penalized "
    "matrix decomposition, with applications to sparse principal components and canonical "
    "correlation analysis. Biostatistics, 10(3), 515–534.",
}


def cited(sentence: str, *papers: str | None) -> str:
    """`sentence` with its citations before the full stop."""
    named = "; ".join(filter(None, papers))
    if not named:
        return sentence
    if sentence.endswith(")."):
        return f"{sentence.removesuffix(').')}; {named})."
    return f"{sentence.removesuffix('.')} ({named})."


def references_in(text: str) -> list[str]:
    """The full entry of every paper that `text` cites."""
    return [entry for short, entry in REFERENCES.items() if short in text]
