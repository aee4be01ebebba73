"""earlyrisk beside the paper's two-step, SS3, and TF-IDF with logistic regression.

Repeated nested folds of users, with disclosure posts removed. Every threshold is tuned for
F-latency on inner folds.

python -m bench.accuracy.users twitter [REPEATS]
python -m bench.accuracy.users thai_twitter [REPEATS]
"""

import sys

import numpy as np
import pyss3
from pyss3.util import Preproc
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from earlyrisk.cli.train import base_of
from earlyrisk.evaluation.folds import Training, cross_validate, tuned, tuned_baseline
from earlyrisk.evaluation.report import COMPARED, variant_of
from earlyrisk.evaluation.systems import MODEL, running_sum
from earlyrisk.evaluation.wording import is_disclosure, matches
from earlyrisk.training.recipe import Part, Recipe
from earlyrisk.training.replay import with_policy
from starter.pattern import read_set

FOLDS = 5


class Peer:
    """Prepares each post once, which fits nothing, and finds the posts of any users."""

    def __init__(self, users, unspaced):
        self.users = users
        self.prepare(users.strings(), unspaced)

    def rows(self, users):
        return np.flatnonzero(np.isin(self.users.user_ids, users.user_ids)[self.users.authors])


class Ss3(Peer):
    """pyss3 as it comes. A user's score is the lead of label 1's summed confidence, as a share."""

    def prepare(self, texts, unspaced):
        pyss3.set_verbosity(0)
        if unspaced:  # its words are what lies between spaces
            analyse = CountVectorizer(analyzer="char_wb", ngram_range=(3, 3)).build_analyzer()
            cleaned = [" ".join(f"x{g.encode().hex()}" for g in analyse(text)) for text in texts]
        else:
            cleaned = list(map(Preproc.clean_and_ready, texts))
        self.texts = np.array(cleaned, object)

    def __call__(self, known, unseen, _):
        model, texts = pyss3.SS3(), self.texts[self.rows(known)]
        for label in (0, 1):
            own = texts[known.labels[known.authors] == label]
            model.learn("\n".join(own), str(label), prep=False, update=bool(label))
        confidence = np.array(model.predict_proba(list(self.texts[self.rows(unseen)]), prep=False))
        no, yes = (running_sum(unseen, column) for column in confidence.T)
        return (yes - no) / (yes + no + 1e-9)


class TfIdf(Peer):
    """A user is one document. It is scored after each post, as it stands by then."""

    def prepare(self, texts, unspaced):
        analyser, longest = ("char_wb", 3) if unspaced else ("word", 2)
        self.counts = CountVectorizer(analyzer=analyser, ngram_range=(1, longest)).fit_transform(
            texts
        )
        # What each post adds to its document's sublinear term frequencies, and to their squares.
        by_term = self.counts.tocsc()
        by_term.sort_indices()
        runs = np.diff(self.users.authors[by_term.indices], prepend=-1) != 0
        runs[by_term.indptr[:-1]] = True
        total = np.cumsum(by_term.data)
        after = total - (total - by_term.data)[runs][np.cumsum(runs) - 1]
        new, old = (np.log(n.clip(1)) + (n > 0) for n in (after, after - by_term.data))
        self.steps = [
            csr_array(type(by_term)((step, by_term.indices, by_term.indptr), by_term.shape))
            for step in (new - old, new**2 - old**2)
        ]

    def __call__(self, known, unseen, _):
        owners = csr_array(
            (np.ones(len(known.authors)), (known.authors, self.rows(known))),
            (len(known), self.counts.shape[0]),
        )
        documents = owners @ self.counts
        terms = np.flatnonzero((documents > 0).sum(axis=0) >= 2)
        weighting = TfidfTransformer(sublinear_tf=True).fit(documents[:, terms])
        model = LogisticRegression(C=10, class_weight="balanced")
        model.fit(weighting.transform(documents[:, terms]), known.labels)
        linear, squared = (step[self.rows(unseen)][:, terms] for step in self.steps)
        dots = running_sum(unseen, linear @ (weighting.idf_ * model.coef_[0]))
        norms = np.sqrt(running_sum(unseen, squared @ weighting.idf_**2).clip(1e-9))
        return dots / norms + model.intercept_[0]


def main(name, repeats="3"):
    base, recipe = base_of(None, None, {}), Recipe()
    users = read_set(name, base)
    users = users.of_posts(~matches(users, is_disclosure))
    # The peers may alert on a first post, so these rows may too.
    eager = with_policy(base, min_posts=1, hold_posts=1, hold_hours=0.0)
    learners = {
        MODEL: Training(eager, recipe, tuned),
        "default policy": Training(base, recipe, tuned),
        "two-step": Training(eager, recipe._replace(parts=frozenset({Part.TWO_STEP})), tuned),
        "pyss3": tuned_baseline(Ss3(users, name == "thai_twitter")),
        "TF-IDF": tuned_baseline(TfIdf(users, name == "thai_twitter")),
    }
    found = variant_of(
        lambda u: cross_validate(learners, u, recipe, FOLDS, int(repeats)), users, {}
    )
    print(f"{found.users} users, {found.positives} labelled 1; {', '.join(COMPARED)}, false_alerts")
    for system, figures in found.systems.items():
        print(system, *(figures[key].shown() for key in (*COMPARED, "false_alerts")), sep=" | ")
    for system, figures in found.model_minus.items():
        print(f"minus {system}", *(figures[key].shown(2, "+") for key in COMPARED), sep=" | ")


if __name__ == "__main__":
    main(*sys.argv[1:])
