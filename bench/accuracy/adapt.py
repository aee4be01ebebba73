"""What FNA, DFC and FC recover on made-up platforms: python -m bench.accuracy.adapt"""

import numpy as np

from bench.inputs.platforms import made_up
from earlyrisk.models.features import SHARED
from earlyrisk.training.auc import auc
from earlyrisk.training.fatc.comparison import splits_of
from earlyrisk.training.fatc.methods import Methods
from earlyrisk.training.fatc.pair import Pair, examples_of


def main():
    known = made_up()
    pair = Pair(known.source, known.target)
    found = [pair.source_lines[name].scale / pair.target_lines[name].scale for name in SHARED]
    errors = abs(found / known.scales[: len(SHARED)] - 1)
    print(f"FNA's error in scale: mean {errors.mean():.0%}, worst {errors.max():.0%}")
    for labels in (20, 280):
        splits = splits_of(known.target, labels, seed=0)
        methods = Methods(pair, examples_of(pair.features, known.target.labels, splits.labelled))
        flips = (methods.signs.mean(1) < 0).numpy()
        planted = np.isin(pair.names, known.flipped)
        right, wrong = flips[:, planted].sum(1).mean(), flips[:, ~planted].sum(1).mean()
        print(f"{labels} labels: DFC finds {right} of {planted.sum()} flips, and {wrong} others")
        features, truth = pair.features_of(splits.held_out), known.target.labels[splits.held_out]
        for name, networks in (methods.table() | {"transfer": methods.transfer}).items():
            aucs = 100 * np.array(list(map(auc, truth, networks.logits(features).numpy())))
            print(f"  {name}: AUC {aucs.mean():.1f} ± {aucs.std(ddof=1):.1f}")


if __name__ == "__main__":
    main()
