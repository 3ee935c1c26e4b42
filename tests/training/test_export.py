"""All patients here are simulated."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler, RobustScaler, SplineTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from retinatriage.errors import RefusedError
from retinatriage.models.tables import probability
from retinatriage.training.export import SMALLEST_LEAF, export
from retinatriage.training.learners.bart import BART
from retinatriage.training.learners.elm import ExtremeLearningMachine
from retinatriage.training.learners.super_learner import SuperLearner
from retinatriage.training.learners.vote import EntropyVote
from tests.models.simulated import patients

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ROWS, FOUND = patients(900)
UNSEEN = np.vstack([ROWS, patients(2000, seed=1)[0], ROWS[:50] * 4, ROWS[:50] * 0])


def scaled(*steps):
    return make_pipeline(StandardScaler(), *steps)


def network(activation, *sizes):
    return scaled(MLPClassifier(sizes, activation=activation, max_iter=20, random_state=0))


FOREST = ensemble.RandomForestClassifier(15, min_samples_leaf=SMALLEST_LEAF, random_state=0)
BOOSTED = XGBClassifier(n_estimators=40, n_jobs=1)
CATS = CatBoostClassifier(n_estimators=30, depth=7, thread_count=1, verbose=False, allow_writing_files=False)
LIGHT = LGBMClassifier(n_estimators=30, n_jobs=1, verbose=-1)
LIBRARY = [("forest", FOREST), ("boosted", BOOSTED), ("cats", CATS), ("logistic", scaled(LogisticRegression()))]
LEARNERS = {
    "intercept": DummyClassifier(),
    "tree": DecisionTreeClassifier(min_samples_leaf=SMALLEST_LEAF, random_state=0),
    "tree without splits": DecisionTreeClassifier(ccp_alpha=1),
    "forest": FOREST,
    "scaled forest": make_pipeline(MinMaxScaler(), FOREST),
    "extra trees": ensemble.ExtraTreesClassifier(10, min_samples_leaf=SMALLEST_LEAF, max_features=None, random_state=0),
    "boosting": ensemble.GradientBoostingClassifier(n_estimators=30, random_state=0),
    "exponential boosting": ensemble.GradientBoostingClassifier(n_estimators=9, loss="exponential", random_state=0),
    "histogram boosting": scaled(ensemble.HistGradientBoostingClassifier(max_iter=20)),
    "adaboost": ensemble.AdaBoostClassifier(random_state=0),
    "xgboost": BOOSTED,
    "scaled xgboost": make_pipeline(RobustScaler(), BOOSTED),
    "lightgbm": LIGHT,
    "scaled lightgbm": scaled(LIGHT),
    "catboost": CATS,
    "catboost after an imputer": make_pipeline(SimpleImputer(), CATS),
    "bart": BART(n_burn=30, thin=2, random_state=0),
    "elm": make_pipeline(MinMaxScaler((-1, 1)), ExtremeLearningMachine(200, random_state=0)),
    "tanh network": network("tanh", 8),
    "relu network": network("relu", 8, 4),
    "sigmoid network": network("logistic", 8, 4),
    "linear network": network("identity", 8),
    "cubic splines": scaled(SplineTransformer(), StandardScaler(), LogisticRegression()),
    "splines that go on straight": make_pipeline(SplineTransformer(extrapolation="linear"), LogisticRegression()),
    "splines for some columns": make_pipeline(
        make_column_transformer((SplineTransformer(knots="quantile"), [2, 0]), ("drop", [3]), remainder="passthrough"),
        LogisticRegression(),
    ),
    "imputed, sampled and selected": make_pipeline(KNNImputer(), SMOTE(random_state=0), SelectKBest(k=3), BOOSTED),
    "searched": GridSearchCV(scaled(LogisticRegression()), {"logisticregression__C": [0.1, 1]}),
    "entropy vote": scaled(EntropyVote(LIBRARY, cv=2, random_state=0)),
    "super learner": SuperLearner(LIBRARY, cv=2, random_state=0),
    "soft vote": ensemble.VotingClassifier(LIBRARY[:2], voting="soft", weights=[1, 3]),
    "stack": ensemble.StackingClassifier(LIBRARY[:2], cv=2),
}


@pytest.mark.parametrize("name", LEARNERS)
def test_member_gives_its_librarys_probabilities(name):
    fitted = clone(LEARNERS[name]).fit(ROWS, FOUND)
    member = export(fitted)
    log_odds = member.log_odds(UNSEEN)
    assert np.abs(probability(log_odds) - fitted.predict_proba(UNSEEN)[:, 1]).max() < 1e-6
    assert member.rescaled(0.5, 1).rescaled(3, -2).log_odds(UNSEEN) == pytest.approx(1.5 * log_odds + 1, abs=1e-5)


@pytest.mark.filterwarnings("ignore:Skipping features")
def test_named_columns_and_one_that_was_blank_for_everyone_keep_their_places():
    table = pd.DataFrame(ROWS, columns=list("abcdef")).assign(d=np.nan)
    columns = make_column_transformer((SplineTransformer(), ["c"]), (SimpleImputer(), ["d", "a"]))
    fitted = make_pipeline(columns, LogisticRegression()).fit(table, FOUND)
    assert probability(export(fitted).log_odds(ROWS)) == pytest.approx(fitted.predict_proba(table)[:, 1], abs=1e-6)


@pytest.mark.parametrize(
    ("learner", "cause"),
    [
        (KNeighborsClassifier(), "stored patients"),
        (scaled(SVC()), "stored patients"),
        (CalibratedClassifierCV(SVC()), "stored patients"),
        (EntropyVote([("near", KNeighborsClassifier()), LIBRARY[0]], cv=2), "stored patients"),
        (ensemble.ExtraTreesClassifier(3), "min_samples_leaf=5"),
        (ensemble.GradientBoostingClassifier(n_estimators=2, max_depth=None), "fewer than 5 patients"),
        (make_pipeline(PCA(), LogisticRegression()), "PCA"),
        (make_pipeline(SimpleImputer(add_indicator=True), FOREST), "which inputs were blank"),
        (make_pipeline(SplineTransformer(), FOREST), "Splines"),
        (clone(LIGHT).set_params(linear_tree=True), "cannot reproduce"),
        (clone(BOOSTED).set_params(booster="dart"), "cannot be packed"),
    ],
)
def test_learner_that_would_leak_or_differ_is_refused(learner, cause):
    with pytest.raises(RefusedError, match=cause):
        export(clone(learner).fit(ROWS, FOUND))
