"""The papers that a methods paragraph can cite, by the short form that it uses."""

REFERENCES = {
    "Bartlett, 1935": "Some aspects of the time-correlation problem in regard to tests of "
    "significance. Journal of the Royal Statistical Society, 98, 536–543.",
    "Benjamini & Hochberg, 1995": "Controlling the false discovery rate: a practical and powerful "
    "approach to multiple testing. Journal of the Royal Statistical Society B, 57, 289–300.",
    "Benjamini & Yekutieli, 2001": "The control of the false discovery rate in multiple testing "
    "under dependency. Annals of Statistics, 29, 1165–1188.",
    "Blondel et al., 2008": "Fast unfolding of communities in large networks. Journal of "
    "Statistical Mechanics, P10008.",
    "Dempster et al., 1977": "Maximum likelihood from incomplete data via the EM algorithm. "
    "Journal of the Royal Statistical Society B, 39, 1–38.",
    "Epskamp et al., 2018": "Estimating psychological networks and their accuracy: a tutorial "
    "paper. Behavior Research Methods, 50, 195–212.",
    "Foygel & Drton, 2010": "Extended Bayesian information criteria for Gaussian graphical "
    "models. Advances in Neural Information Processing Systems, 23, 604–612.",
    "Friedman et al., 2008": "Sparse inverse covariance estimation with the graphical lasso. "
    "Biostatistics, 9, 432–441.",
    "Holm, 1979": "A simple sequentially rejective multiple test procedure. Scandinavian Journal "
    "of Statistics, 6, 65–70.",
    "Hotelling, 1936": "Relations between two sets of variates. Biometrika, 28, 321–377.",
    "Lauritzen, 1996": "Graphical Models. Oxford University Press.",
    "Liang & Zeger, 1986": "Longitudinal data analysis using generalized linear models. "
    "Biometrika, 73, 13–22.",
    "Liu, 2013": "Gaussian graphical model estimation with false discovery rate control. Annals "
    "of Statistics, 41, 2948–2978.",
    "Liu et al., 2009": "The nonparanormal: semiparametric estimation of high dimensional "
    "undirected graphs. Journal of Machine Learning Research, 10, 2295–2328.",
    "Mardia, 1970": "Measures of multivariate skewness and kurtosis with applications. "
    "Biometrika, 57, 519–530.",
    "Olsson, 1979": "Maximum likelihood estimation of the polychoric correlation coefficient. "
    "Psychometrika, 44, 443–460.",
    "Schäfer & Strimmer, 2005": "A shrinkage approach to large-scale covariance matrix estimation "
    "and implications for functional genomics. Statistical Applications in Genetics and Molecular "
    "Biology, 4, Article 32.",
    "van Borkulo et al., 2023": "Comparing network structures on three aspects: a permutation "
    "test. Psychological Methods, 28, 1273–1285.",
    "Vinod, 1976": "Canonical ridge and econometrics of joint production. Journal of "
    "Econometrics, 4, 147–166.",
    "White, 1980": "A heteroskedasticity-consistent covariance matrix estimator and a direct test "
    "for heteroskedasticity. Econometrica, 48, 817–838.",
    "Winkler et al., 2020": "Permutation inference for canonical correlation analysis. "
    "NeuroImage, 220, 117065.",
    "Witten et al., 2009": "A penalized matrix decomposition, with applications to sparse "
    "principal components and canonical correlation analysis. Biostatistics, 10, 515–534.",
}


def cited(sentence: str, *papers: str | None) -> str:
    """`sentence` with its citations before the full stop."""
    named = [paper for paper in papers if paper]
    return f"{sentence.removesuffix('.')} ({'; '.join(named)})." if named else sentence


def references_in(text: str) -> list[str]:
    """The full entry of every paper that `text` cites."""
    return [
        "{} ({}). {}".format(*short.rsplit(", ", 1), entry)
        for short, entry in REFERENCES.items()
        if short in text
    ]
