"""What a small fit costs above R's own time, on a warm engine: python -m validation.overhead"""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import rfbridge as rb
from validation.measure import processor_seconds
from validation.plain_r import PLAIN, rscript


def main():
    data = rb.simulate_planted(n_samples=60)
    x = data.expression.iloc[:, :10]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        x.join([data.classes, data.measurement, data.survival.time, data.survival.event]).to_csv(path, index=False)
        plain = map(float, rscript(PLAIN / "overhead.R", path).split())
    fits = {
        rb.RandomForestClassifier: data.classes,
        rb.RandomForestRegressor: data.measurement,
        rb.RandomSurvivalForest: data.survival,
    }
    for (kind, y), in_r in zip(fits.items(), plain, strict=True):
        fit = partial(kind(50).fit, x, y)
        ours = 10 * timeit.timeit(fit, setup=fit, timer=processor_seconds, number=100)
        print(f"{kind.__name__:24} {ours:5.1f} ms, plain R {in_r:5.1f} ms, above R {ours - in_r:5.1f} ms")


if __name__ == "__main__":
    main()
