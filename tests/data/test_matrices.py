import numpy as np
import pandas as pd
import pytest

NAMES = ("Mood", "Sleep", "Stress", "Pain")
R = np.array(
    [[1, 0.31, -0.2, 0.1], [0.31, 1, 0.4, 0.05], [-0.2, 0.4, 1, 0.25], [0.1, 0.05, 0.25, 1]]
)
FULL = pd.DataFrame(R, NAMES, NAMES)
LOWER = FULL.where(np.tri(4, dtype=bool))

NAMED = {
    "frame": FULL,
    "labelled": FULL.to_csv(),
    "header only": FULL.to_csv(index=False),
    "row names only": FULL.to_csv(header=False),
    "decimal commas": FULL.to_csv(sep=";", decimal=","),
    "R": FULL.to_csv(sep=" ", index_label=False),
    "rows reordered": FULL[::-1].to_csv(),
    "names on the right": FULL.assign(variable=NAMES)[::-1].to_csv(index=False),
    "lower": LOWER.to_csv(),
    "upper": LOWER.T.to_csv(),
    "zeros above": LOWER.fillna(0).to_csv(),
    "no diagonal": LOWER.mask(np.eye(4, dtype=bool)).to_csv(),
    "trimmed lower": LOWER.mask(np.eye(4, dtype=bool)).iloc[1:, :-1].to_csv(),
    "trimmed upper": LOWER.mask(np.eye(4, dtype=bool)).iloc[1:, :-1].T.to_csv(),
    "ragged": "Mood Sleep Stress Pain\nMood 1\nSleep .31 1\nStress -.2 .4 1\nPain .1 .05 .25 1\n",
    "ragged upper": "Mood Sleep Stress Pain\n1 .31 -.2 .1\n1 .4 .05\n1 .25\n1\n",
    "negatives in brackets": FULL.to_csv().replace("-0.2", "(0.2)"),
    "APA": """Table 1
Variable,M,SD,1,2,3,4
1. Mood,3.2,1.1,—,,,
2. Sleep,7.0,1.3,.31**,—,,
3. Stress,2.4,0.9,−.20*,.40***,—,
4. Pain,1.9,0.7,.10,.05,.25*,—
Note. N = 200. * p < .05
""",
    "APA without the last column": """Variable,M (SD),1.,2.,3.
1. Mood,3.2 (1.1),,,
2. Sleep,7.0 (1.3),.31**,,
3. Stress,2.4 (0.9),-.20*,.40**,
4. Pain,1.9 (0.7),.10,.05,.25*
""",
    "APA upper": """,1,2,3,4
1. Mood,-,.31,-.20,.10
2. Sleep,,-,.40,.05
3. Stress,,,-,.25
4. Pain,,,,-
""",
    "reliabilities, means below": """,,1,2,3,4
1,Mood,(.85),,,
2,Sleep,.31,(.9),,
3,Stress,-.20,.40,(.77),
4,Pain,.10,.05,.25,(.8)
,M,3.2,7.0,2.4,1.9
,SD,1.1,1.3,0.9,0.7
""",
    "SPSS": ",,Mood,Sleep,Stress,Pain\n"
    + "".join(
        f"{name},Pearson Correlation,{','.join(map(str, row))}\n"
        ",Sig. (2-tailed),.01,.2,.03,.4\n,N,200,200,200,200\n"
        for name, row in zip(NAMES, R, strict=True)
    ),
}
UNNAMED = {
    "array": R,
    "bare": FULL.to_csv(index=False, header=False),
    "bare triangle": "1\n.31 1\n-.2 .4 1\n.1 .05 .25 1\n",
    "numbered": pd.DataFrame(R).to_csv(),
}


@pytest.mark.parametrize("form", [*NAMED, *UNNAMED])
def test_every_layout_gives_the_matrix(prepare, refusal, form):
    data = (NAMED | UNNAMED)[form]
    assert "--n 200" in refusal(data)
    table = prepare(data, n=200)
    np.testing.assert_allclose(table.matrix, R)
    assert (table.values, table.n_rows) == (None, 200)
    assert (table.variables == NAMES) == (form in NAMED)


def test_covariances_keep_their_units(prepare, refusal, chain):
    for data in (chain.cov(), chain.cov().to_numpy(), chain.cov().to_csv()):
        assert "covariance matrix" in refusal(data)
        np.testing.assert_allclose(prepare(data, n=120).matrix, chain.cov())


def test_columns_are_chosen_from_a_matrix(prepare):
    table = prepare(FULL, "cca", x="Pain", y="S*", n=50)
    np.testing.assert_array_equal(
        table.matrix, FULL.loc[list(table.variables), list(table.variables)]
    )


def changed(**cells):
    matrix = FULL.copy()
    for pair, value in cells.items():
        matrix.loc[*pair.split("_")] = value
    return matrix


def test_faulty_matrices_name_the_variables(refusal, items):
    assert "'Mood' with 'Pain' is 0.5" in refusal(changed(Mood_Pain=0.5), n=99)
    assert "not symmetric" in refusal(changed(Mood_Pain=0.5).to_numpy())
    assert "'Mood' with 'Pain'" in refusal(changed(Mood_Pain=np.nan, Pain_Mood=np.nan), n=99)
    assert "among 'Mood' and 'Pain' cannot" in refusal(changed(Mood_Pain=1.2, Pain_Mood=1.2), n=99)
    impossible = changed(Mood_Sleep=0.9, Sleep_Mood=0.9, Mood_Stress=-0.7, Stress_Mood=-0.7)
    assert "among 'Mood', 'Sleep' and 'Stress' cannot" in refusal(impossible, n=99)
    with_total = items.assign(total=items.q1 + items.q2 + items.q3).corr()
    for decimals in (2, 3, 15):
        assert "'q1', 'q2', 'q3' and 'total'" in refusal(with_total.round(decimals), n=200)


def test_a_matrix_from_few_rows_may_be_singular(prepare):
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(30, 10)))
    assert prepare(matrix, n=10).matrix.shape == prepare(matrix.round(3), n=10).matrix.shape


def test_rows_are_not_taken_for_a_matrix(prepare, refusal, chain, items):
    assert prepare(chain[:5]).matrix is prepare(items[:8]).matrix is None
    assert "leave --n out" in refusal(chain, n=120)
    assert "--cluster needs the rows" in refusal(FULL, n=50, cluster="Pain")
