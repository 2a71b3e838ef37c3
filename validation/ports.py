"""Put real and deliberately wrong ports through the port kit: python -m validation.ports [CASES_FOLDER]

The port here reads a case's files as any other would, and shares no code with rfbridge.
"""

import json
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble

from rfbridge import reference
from rfbridge.engine.runner import Runner
from rfbridge.reference.case import SPREAD, STAGES, read_json
from rfbridge.reference.report import Finding
from rfbridge.reference.spread import compare_statistically

NUMERIC = ["classes", "classes-ties", "classes-unequal", "regression"]
FACTORS = ["classes-factors", "regression-factors"]
FAULTS = {
    "mtry 1 too high": {"mtry_shift": 1},
    "mtry = all predictors": {"mtry_shift": 99},
    "no bootstrap": {"bootstrap": False},
    "depth off by one": {"root_depth": 1},
}
PORT_SEEDS, FRESH_SEEDS = 5, 100


def grow(record, x, y, seed, mtry_shift, bootstrap, repeat_rows):
    """The trees, and how often each drew each sample."""
    arguments, classes = record["arguments"], record["outcome"] == "classes"
    kind = ensemble.RandomForestClassifier if classes else ensemble.RandomForestRegressor
    settings = {
        "max_features": min(arguments["mtry"] + mtry_shift, x.shape[1]),
        "min_samples_split": arguments["nodesize"] + 1,
    }
    forest = kind(arguments["ntree"], bootstrap=bootstrap, random_state=seed, **settings).fit(x, y)
    if repeat_rows:  # scikit-learn sizes a node by its distinct samples, and R's regression by its draws
        for tree, rows in zip(forest.estimators_, forest.estimators_samples_, strict=True):
            tree.fit(x[rows], y[rows])
    return forest.estimators_, np.array([np.bincount(rows, minlength=len(x)) for rows in forest.estimators_samples_])


def minimal_depths(tree, p):
    depth = tree.compute_node_depths() - 1
    return [depth[tree.feature == column].min(initial=depth.max()) for column in range(p)]


def scikit_learn_port(case, folder, *, seed=0, mtry_shift=0, bootstrap=True, root_depth=0, repeat_rows=False):
    """Write scikit-learn's answers to one case. A factor's level numbers are taken for measurements."""
    record = json.loads((case / "case.json").read_text())
    x, y = (pd.read_csv(case / "inputs" / name, sep="\t", index_col=0) for name in ("x.tsv", "y.tsv"))
    samples, variables, x, classes = x.index, x.columns.rename("variable"), x.to_numpy(), record["classes"]
    y = y["level"].to_numpy() - 1 if classes else y["value"].to_numpy()
    trees, inbag = grow(record, x, y, seed, mtry_shift, bootstrap, repeat_rows and not classes)
    predicted = pd.DataFrame([tree.predict(x) for tree in trees], columns=samples).where(inbag == 0)
    if classes:
        oob = pd.DataFrame(
            {f"votes_{name}": (predicted == k).sum() / predicted.count() for k, name in enumerate(classes)}
        )
        winners = oob.to_numpy().argmax(axis=1)
        oob["prediction"], error = np.array(classes)[winners], np.mean(winners != y)
    else:
        oob = predicted.mean().to_frame("prediction")
        error = ((oob["prediction"] - y) ** 2).mean()
    leaves = np.array([tree.apply(x) for tree in trees])
    names = np.array([*variables, "", ""])  # a leaf's feature is -2
    nodes = {number: pd.Series(names[tree.tree_.feature]) for number, tree in enumerate(trees, 1)}
    impurity = len(x) * np.mean([tree.tree_.compute_feature_importances(normalize=False) for tree in trees], axis=0)
    depths = np.mean([minimal_depths(tree.tree_, len(variables)) for tree in trees], axis=0) + root_depth
    tables = {
        "inbag": pd.DataFrame(inbag, pd.Index(list(nodes), name="tree"), samples).stack().rename("count"),
        "trees": pd.concat(nodes, names=["tree", "node"]).rename(lambda node: node + 1, level=1).rename("variable"),
        "importance": pd.Series(impurity, variables, name="mean_decrease_gini" if classes else "inc_node_purity"),
        "proximity": pd.DataFrame((leaves[:, :, None] == leaves[:, None, :]).mean(axis=0), samples, samples),
        "depths": pd.Series(depths, variables, name="minimal_depth"),
        "oob_predictions": oob,
        "scores": pd.Series([error], pd.Index(["oob_error"], name="score"), name="value"),
    }
    folder.mkdir(parents=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.tsv", sep="\t")


def judge_port(title, cases, names, **settings):
    print(f"\n{title}: passes of {PORT_SEEDS} seeds, and the stages that failed")
    for name in names:
        reports = []
        for seed in range(PORT_SEEDS):
            with tempfile.TemporaryDirectory() as port:
                scikit_learn_port(cases / name, Path(port, name), seed=seed, **settings)
                reports.append(reference.check(cases, port, statistical=True, only=name))
        failed = Counter(one.stage for report in reports for one in report.findings if one.status == "differs")
        print(f"  {name:20} {sum(map(bool, reports))}  {dict(failed) or ''}", flush=True)
        if first := reports[0].first_difference():
            print(f"      {first.detail}")


def judge_r(title, cases, count, mtry=None):
    """R itself under seeds that the spread has not seen. Its tables are judged without going through files."""
    print(f"\n{title}: passes of {count} seeds")
    passes = []
    with Runner() as runner:
        for case in [case for case in reference.builtin_cases() if case.spread_seeds]:
            spread = read_json(cases / case.name / SPREAD)
            case = case if mtry is None else replace(case, arguments=case.arguments | {"mtry": mtry})
            failed = []
            for tables in case.repeats(runner, range(1001, 1001 + count)):
                keyed = {stage: table.set_index(list(STAGES[stage].keys)) for stage, table in tables.items()}
                findings = [
                    compare_statistically(Finding(case.name, stage, "not judged"), table, table, spread[stage])
                    for stage, table in keyed.items()
                ]
                failed.append([one.stage for one in findings if one.status == "differs"])
            passes.append([not stages for stages in failed])
            stages = Counter(stage for stages in failed for stage in stages)
            print(f"  {case.name:20} {sum(passes[-1])}  {dict(stages) or ''}", flush=True)
    print(f"  {'all cases at once':20} {np.all(passes, axis=0).sum()}")


def main(cases):
    reference.export(cases)
    judge_port("scikit-learn's forest", cases, NUMERIC + FACTORS)
    judge_port("scikit-learn's trees on repeated rows", cases, ["regression"], repeat_rows=True)
    for fault, settings in FAULTS.items():
        judge_port(f"Wrong on purpose, {fault}", cases, NUMERIC, repeat_rows=True, **settings)
    judge_r("R itself", cases, FRESH_SEEDS)
    judge_r("R with mtry = 9", cases, PORT_SEEDS, mtry=9)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
