"""A tree on 100 labelled irises, on 30 of them, and self-trained on those 30 and the other 70.

One draw says little, so the study is then repeated on 100 draws.
"""

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris

import fewlabel as fl

data = load_iris()
iris = pd.DataFrame(
    data.data, columns=["sepal_length", "sepal_width", "petal_length", "petal_width"]
)
iris["Species"] = data.target_names[data.target]


def study(seed):
    shuffled = iris.sample(frac=1, random_state=seed)
    train, test = shuffled[:100], shuffled[100:]
    few = train.assign(Species=train["Species"].where(np.arange(100) < 30))
    tree = fl.PrunedTreeClassifier(se=0.5)
    models = {
        "100 labels": fl.fit("Species ~ .", train, tree),
        "30 labels": fl.fit("Species ~ .", few, tree),
        "30 labels, self-trained": fl.self_train("Species ~ .", few, tree),
    }
    errors = {
        name: np.mean(model.predict(test) != test["Species"]) for name, model in models.items()
    }
    return models, errors


models, errors = study(0)
for name, model in models.items():
    print(f"{name}: {errors[name]:.0%} test error\n{model.learner_.to_text()}\n")

print("Test error over 100 draws")
print(pd.DataFrame(study(seed)[1] for seed in range(100)).agg(["mean", "sem"]).T.round(3))
