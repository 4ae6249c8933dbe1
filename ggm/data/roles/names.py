"""What a column's name suggests. Each suggestion needs the values to agree."""

import re

_PEOPLE = (
    "participant|subject|subj|sub|respondent|person|individual|student|pupil|child|user|employee|"
    "customer|mouse|rat|monkey|animal"
)
_SETS = (
    "region|site|cent(er|re)|school|class(room)?|batch|plate|lab|clinic|hospital|country|state|"
    "province|county|city|district|village|farm|plot|cage|litter|team|firm|company|family|"
    "household|cluster|study|group"
)
_NUMBER = r"([\W_]*(id|no|nr|num|number|code|index|idx))?"

SUBJECT = re.compile(rf"({_PEOPLE}){_NUMBER}|p?id", re.I)
GROUP = re.compile(rf"(.*[\W_])?({_PEOPLE}|{_SETS}){_NUMBER}", re.I)
AMOUNT = re.compile(r"(.*[\W_])?(age|years|count|score|total|n|num)([\W_].*)?|年龄", re.I)
BIRTH = re.compile(r"birth|born|(?<![a-z])dob(?![a-z])|geburt|naissance|nacimiento|出生|生日", re.I)

# From the coarsest to the finest.
_COUNTERS = (
    *("year", "quarter", "month", "week", "wave|visit|session|occasion|period", "day"),
    *("hour", "minute", "t|time|time[ _.]?point", "beep|prompt|trial|scan"),
)
COUNTER = re.compile(
    rf"(?:study[\W_]?)?(?:{'|'.join(f'({words})' for words in _COUNTERS)})"
    r"(?:[\W_]*(?:no|nr|num|number|index|idx|var))?",
    re.I,
)

# Never plain "weight", nor "final weight": bodies have those too.
WEIGHT = re.compile(
    r"(?i:(sampl(e|ing)|samp|survey|svy|design|pop(ulation)?|prob(ability)?|case|freq(uency)?|"
    r"post[\W_]?strat\w*|rak(ed|ing)|ipw?|an|[pfd])[\W_]?(weights?|wgt|wght)|"
    r"(samp|svy|survey|final|per|hh)_?wt|fnlwgt|pspwght|wtssall|_llcpwt|ipt?w|抽样权重)|WT[A-Z]+\d+YR?"
)
FREQUENCY = re.compile("_?freq_?|frequency|频数", re.I)
STRATUM = re.compile(r"(sdmv|v|_st|var)?[\W_]?(stra|strat|strata|stratum)(_?id)?|_ststr", re.I)
SAMPLING_UNIT = re.compile(r"(sdmv|v|var)?[\W_]?psu(_?id)?", re.I)
