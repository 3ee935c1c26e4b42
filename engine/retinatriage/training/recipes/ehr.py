"""Ogunyemi et al., "Detecting diabetic retinopathy through machine learning on electronic health record data from an
urban, safety net healthcare system".

Inputs over 35% blank are dropped, and the rest imputed from nine neighbours. Univariate tests, best-subset criteria and
stepwise regression choose a subset. Five learners, each with undersampling and with SMOTE, are tuned by ten-fold
cross-validation on 67% of patients, then tested on the other 33% and on an external cohort. The paper's winner, the
tanh network with undersampling, is packed.

Departures from the paper:

- For the pack's test, inputs are selected on the training patients alone, so that the test patients stay unseen.
- The paper gives no grids or layer sizes, so these are our own, and the stack is not tuned.
- BMI is dropped, and ethnicity is a predictor only on request.
- Support vectors and imputation use at most 5,000 rows, since their cost grows with the square of the rows.
- Best subsets are of the first 16 inputs of a forward pass, since every subset is tried.
"""

from collections.abc import Iterable, Mapping

import numpy as np
from imblearn.pipeline import Pipeline

from retinatriage.models.dense import Dense
from retinatriage.models.pack import Pack
from retinatriage.training.cohort import Cohort
from retinatriage.training.cross_validation import pack_risks
from retinatriage.training.encoding import Features, input_of, without_encoding
from retinatriage.training.recipes.ehr_inputs import SAMPLERS, UNDERSAMPLING, preparing, select, selection
from retinatriage.training.recipes.ehr_learners import LOG_ODDS, NETWORK, learners, published_risks
from retinatriage.training.recipes.folds import Learner, prepare_folds, trials, tuning_folds
from retinatriage.training.recipes.pipelines import fit_pipeline_pack
from retinatriage.training.recipes.recipe import Recipe, Study
from retinatriage.training.recipes.search import search
from retinatriage.training.report.page import Part
from retinatriage.training.report.sections import comparison_rows
from retinatriage.training.run_config import RunConfig
from retinatriage.training.splits import holdout_split

TEST_SHARE = 0.33
TESTED = "The pack's method"


def _tuned(cohort: Cohort, sampling: str, names: Iterable[str], config: RunConfig) -> dict[str, Learner]:
    folds = tuning_folds(preparing(sampling, config.seed), cohort, config.depth(10, 3), config)
    return {
        name: search(f"Tuning {name}, {sampling}", *learners(config)[name], folds, config).learner for name in names
    }


def fit(cohort: Cohort, labels: Mapping[str, str], config: RunConfig) -> Pack:
    def design(stage: Cohort) -> Pipeline:
        network = _tuned(stage, UNDERSAMPLING, [NETWORK], config)[NETWORK]
        return Pipeline([*preparing(UNDERSAMPLING, config.seed).steps, ("learn", network)])

    return fit_pipeline_pack(cohort.with_inputs(select(cohort, config).inputs), labels, design, config)


def _layer_sizes(pack: Pack) -> str:
    (outcome,) = pack.outcomes.values()
    network = without_encoding(outcome.member)
    assert isinstance(network, Dense)
    return " and ".join(str(len(layer.biases)) for layer in network.layers[:-1])


def classifiers(study: Study) -> Part:
    """The external cohort joins the test rows, so that each model is fitted once."""
    config, cohort, (pack,) = study.config, study.cv.cohort, study.cv.packs
    training = cohort.take(study.cv.splits[0][0])
    tests = {"test set": cohort.take(study.cv.test_rows)}
    if study.external:
        tests["external cohort"] = study.external
    rows = np.vstack([each.rows for each in (training, *tests.values())])
    outcome = np.concatenate([each.y for each in (training, *tests.values())])
    joined = Cohort(training.inputs, rows, {"": outcome}, np.ones(len(rows), bool))
    split = np.arange(len(training.rows)), np.arange(len(training.rows), len(rows))

    risks = {TESTED: next(iter(pack_risks(pack, joined.take(split[1])).values()))}
    if not LOG_ODDS.keys().isdisjoint(training.inputs):
        risks["Published odds ratios"] = published_risks(training, rows[split[1]])
    everything, features = select(training, config).offered, Features.of(training)
    chosen = tuple(name for name in features.names if input_of(name) in pack.inputs)
    training, joined = features.encode(training), features.encode(joined)
    for inputs, suffix in ({everything: ", all inputs"} | {chosen: ""}).items():
        for sampling in SAMPLERS:
            models = _tuned(training.with_inputs(inputs), sampling, learners(config), config)
            folds = prepare_folds(preparing(sampling, config.seed), joined.with_inputs(inputs), [split])
            results = trials(f"Testing, {sampling}", models, folds, config)
            risks |= {f"{name}, {sampling}{suffix}": trial.risks for name, trial in results.items()}

    tables, start = {}, 0
    for name, tested in tests.items():
        part = slice(start, start := start + len(tested.rows))
        tables[f"On the {name}"] = comparison_rows(tested, {model: values[part] for model, values in risks.items()})
    said = (
        f"Each has the {len(pack.inputs)} chosen inputs, unless it says all. Sampling touches "
        "training rows only, and shifts risks upwards, so at the threshold of 0.5 these models flag more patients than "
        "the calibrated pack. The published odds ratios are scored on those of their inputs that the table has. "
        "Every row, the first too, is fitted on the training patients alone. The pack itself is fitted on all, and "
        f"has {len(study.pack.inputs)} inputs and tanh layers of {_layer_sizes(study.pack)} units."
    )
    return Part("Five learners, each with undersampling and with SMOTE", [said], tables)


RECIPE = Recipe(
    title="Tanh network on selected inputs",
    method=(
        "Univariate tests, best-subset criteria and stepwise regression choose the inputs. A network of tanh layers is "
        "tuned and fitted with the majority class undersampled, then calibrated on inner folds."
    ),
    fit=fit,
    splits=lambda cohort, config: [holdout_split(cohort, TEST_SHARE, config.seed)],
    report_cost=8,
    parts=(selection, classifiers),
    credits=(
        "The method is from Ogunyemi et al., “Detecting diabetic retinopathy through machine learning on electronic "
        "health record data from an urban, safety net healthcare system”.",
    ),
)
