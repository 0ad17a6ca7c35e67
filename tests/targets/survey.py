"""A made-up survey, and what R's survey package says of it.

``python -m tests.targets.survey`` runs survey_answers.R and rewrites survey_answers.csv.
"""

import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

_FOLDER = Path(__file__).parent

DESIGNS = {
    "weights": {"weight": "w"},
    "strata": {"weight": "w", "strata": "stratum"},
    "clusters": {"cluster": "school"},
    "all": {"weight": "w", "strata": "stratum", "cluster": "psu"},
}


def survey():
    """Return 4,800 answers from 12 strata of 4 sampling units each, which are numbered afresh in each stratum."""
    # RandomState gives the same numbers in every release of numpy.
    random, rows = np.random.RandomState(0), 4800
    unit = np.arange(rows) // 100
    area = random.randint(3, size=rows)
    frame = pd.DataFrame({"stratum": unit // 4, "psu": unit % 4 + 1, "area": np.array(list("abc"))[area]})
    frame["school"] = [f"school {each}" for each in unit]
    frame["sex"] = random.choice(["f", "m"], rows)
    frame["arm"] = random.choice(["control", "treated"], rows)
    frame["w"] = random.lognormal(0, 0.5, rows) * (1 + unit // 24)
    level = 0.25 * random.normal(size=48)[unit] + 0.04 * frame.stratum + 0.12 * area + 0.1 * (frame.sex == "m")
    score = level + 0.2 * (frame.arm == "treated") * (frame.sex == "m") + random.normal(size=rows)
    frame["years"] = random.uniform(0.1, 1, rows)
    frame["claims"] = random.poisson(frame.years * np.exp(level) * random.gamma(1, 1, rows))
    return frame.assign(bought=(score > 0.6).astype(int), grade=np.digitize(score, [0, 0.5, 1]), spend=50 + 10 * score)


@cache
def answer(design, question):
    """Return the figures that R gave."""
    answers = pd.read_csv(_FOLDER / "survey_answers.csv")
    return answers[(answers.design == design) & (answers.question == question)].value.tolist()


if __name__ == "__main__":
    with (_FOLDER / "survey_answers.csv").open("w") as output:
        command = ["Rscript", str(_FOLDER / "survey_answers.R")]
        subprocess.run(command, input=survey().to_csv(index=False), stdout=output, text=True, check=True)
